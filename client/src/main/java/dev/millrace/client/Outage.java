package dev.millrace.client;

import dev.millrace.client.transport.MillraceException;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/** Logs the first of a run of failures, and its end. One thread uses it. */
final class Outage {
  private final String activity;
  private @Nullable String lastCode;

  Outage(String activity, String queue) {
    this.activity = activity + " " + Threads.printable(queue);
  }

  void failed(MillraceException failure) {
    if (!failure.code().equals(lastCode)) {
      lastCode = failure.code();
      LoggerFactory.getLogger(Outage.class)
          .warn("Cannot {}; trying again: {}", activity, failure.getMessage());
    }
  }

  void succeeded() {
    if (lastCode != null) {
      lastCode = null;
      LoggerFactory.getLogger(Outage.class).info("Able to {} again", activity);
    }
  }
}
