package dev.millrace.cluster.thread;

import java.util.Collection;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;

/** Closes members side by side, because Ratis takes up to a second over each one's log. */
public final class ParallelClose {
  private ParallelClose() {}

  /** Returns when all have closed or failed to, and then throws a failure if there was one. */
  public static <T> void close(Collection<T> parts, Consumer<T> closing) {
    CompletableFuture.allOf(
            parts.stream()
                .map(
                    part ->
                        CompletableFuture.runAsync(
                            () -> closing.accept(part),
                            task -> RaftThreads.daemon("closer", task).start()))
                .toArray(CompletableFuture<?>[]::new))
        .join();
  }
}
