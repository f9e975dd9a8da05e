package dev.millrace.broker.internal.memory;

import org.slf4j.LoggerFactory;

/** Logs the start and the end of each period in which writes are refused for lack of room. */
final class OverloadLog {
  private long refusals;

  boolean isRefusing() {
    return refusals > 0;
  }

  void refused(String error) {
    if (refusals++ == 0) {
      LoggerFactory.getLogger(MemoryLimit.class)
          .warn("The broker is full. Producers are refused, and consumers go on: {}", error);
    }
  }

  void recovered() {
    if (refusals > 0) {
      LoggerFactory.getLogger(MemoryLimit.class)
          .info("The broker has room again, after {} refused writes", refusals);
      refusals = 0;
    }
  }
}
