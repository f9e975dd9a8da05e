package dev.millrace.broker.internal.config;

import java.io.IOException;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/** The process around a standalone broker. An embedded broker has none. The engine is held. */
public interface Host {
  /** The file that the server was started with. */
  @Nullable Path configFile();

  /** Makes that file say what the settings say. */
  void rewriteConfigFile(Settings settings) throws IOException;

  /** Has another thread close the server and end the process. */
  void beginShutdown();
}
