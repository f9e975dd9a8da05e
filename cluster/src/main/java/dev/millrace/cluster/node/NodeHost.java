package dev.millrace.cluster.node;

import dev.millrace.broker.internal.config.Host;
import dev.millrace.broker.internal.config.Settings;
import java.io.IOException;
import java.nio.file.Path;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** The process around a node's replicas. No replica may rewrite the file that they all share. */
record NodeHost(CompletableFuture<String> stopReason) implements Host {
  @Override
  public @Nullable Path configFile() {
    return null;
  }

  @Override
  public void rewriteConfigFile(Settings settings) throws IOException {
    throw new IOException("a node's file is not rewritten");
  }

  @Override
  public void beginShutdown() {
    stopReason.complete("SHUTDOWN");
  }
}
