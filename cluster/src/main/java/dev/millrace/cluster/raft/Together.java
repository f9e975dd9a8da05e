package dev.millrace.cluster.raft;

import java.util.Collection;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;

/** Closes members side by side, because Ratis takes up to a second over each one's log. */
public final class Together {
  private Together() {}

  /** Returns when all have closed or failed to, and then throws a failure if there was one. */
  public static <T> void close(Collection<T> parts, Consumer<T> closing) {
    CompletableFuture.allOf(
            parts.stream()
                .map(
                    part ->
                        CompletableFuture.runAsync(
                            () -> closing.accept(part),
                            task -> Threads.daemon("closer", task).start()))
                .toArray(CompletableFuture<?>[]::new))
        .join();
  }
}
