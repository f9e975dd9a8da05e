package dev.millrace.client.internal.support;

import dev.millrace.client.transport.MillraceException;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/** Reports the first of a run of like failures, and logs its end. One thread at a time uses it. */
public final class OutageReporter {
  private final String activity;
  private final Consumer<Throwable> listener;
  private @Nullable String lastKind;

  public OutageReporter(String activity, String queue, Consumer<Throwable> listener) {
    this.activity = activity + " " + Threads.printable(queue);
    this.listener = listener;
  }

  public void failed(Throwable failure) {
    String kind =
        failure instanceof MillraceException known ? known.code() : failure.getClass().getName();
    if (kind.equals(lastKind)) {
      return;
    }
    lastKind = kind;
    if (failure instanceof MillraceException) {
      LoggerFactory.getLogger(OutageReporter.class)
          .warn("Cannot {}; trying again: {}", activity, failure.getMessage());
    } else {
      Failures.warn(
          LoggerFactory.getLogger(OutageReporter.class),
          "Cannot " + activity + "; trying again",
          failure);
    }
    listener.accept(failure);
  }

  public void succeeded() {
    if (lastKind != null) {
      lastKind = null;
      LoggerFactory.getLogger(OutageReporter.class).info("Able to {} again", activity);
    }
  }
}
