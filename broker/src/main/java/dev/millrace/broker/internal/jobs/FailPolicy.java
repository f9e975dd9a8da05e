package dev.millrace.broker.internal.jobs;

/** What a parent does about a child that fails for good. The order is stored. */
public enum FailPolicy {
  FAIL,
  WAIT,
  IGNORE,
  CONTINUE;

  boolean needsSuccess() {
    return this == FAIL || this == WAIT;
  }
}
