package dev.millrace.cluster.rdb;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import dev.millrace.cluster.catalog.RefusedChange;
import dev.millrace.cluster.rpc.NodeClient;
import java.io.IOException;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/** Repeats work on a cluster while it fails in a way that may pass, as in a failover. */
final class Retries {
  private static final long PATIENCE_NANOS = SECONDS.toNanos(30);
  private static final long PAUSE_MILLIS = 100;
  private static final String FINAL = "ERR ";

  interface Work<T> {
    T run() throws IOException;
  }

  private Retries() {}

  /**
   * Gives up some time after the first failure.
   *
   * @throws RefusedChange if a node has refused for good
   */
  static <T> T call(Work<T> work) throws IOException {
    @Nullable Long failedNanos = null;
    while (true) {
      try {
        return work.run();
      } catch (IOException e) {
        throwIfFinal(e);
        failedNanos = failedNanos == null ? System.nanoTime() : failedNanos;
        if (System.nanoTime() - failedNanos > PATIENCE_NANOS
            || Thread.currentThread().isInterrupted()) {
          throw e;
        }
        LockSupport.parkNanos(MILLISECONDS.toNanos(PAUSE_MILLIS));
      }
    }
  }

  static void throwIfFinal(IOException failure) {
    if (NodeClient.isTooOld(failure)) {
      throw new RefusedChange("a node runs an older Millrace; upgrade all nodes first");
    }
    String message = String.valueOf(failure.getMessage());
    if (failure instanceof NodeClient.RefusedException && message.startsWith(FINAL)) {
      throw new RefusedChange(message.substring(FINAL.length()));
    }
  }
}
