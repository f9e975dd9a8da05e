package dev.millrace.broker.internal.config;

import java.io.IOException;
import java.net.Socket;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/** The process around a standalone broker. An embedded broker has none. The engine is held. */
public interface Host {
  /** The file that the server was started with. */
  @Nullable Path configFile();

  /** Makes that file say what the settings say. */
  void rewriteConfigFile(Settings settings) throws IOException;

  /**
   * Starts TLS on a connection to a primary, as the settings say. Unlike the other methods, it is
   * called without the engine.
   */
  default Socket secure(Socket socket, PrimaryAddress primary, Settings settings)
      throws IOException {
    throw new IOException("this program follows no primary");
  }

  /** Has another thread close the server and end the process. */
  void beginShutdown();
}
