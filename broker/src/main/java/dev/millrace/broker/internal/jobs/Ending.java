package dev.millrace.broker.internal.jobs;

/** How a delivery ended. The order is stored. */
public enum Ending {
  DONE,
  FAILED,
  SNOOZED,
  STALLED,
  TIMED_OUT,
  CANCELLED,
  /** Its holder added children for it to wait for. */
  SPAWNED
}
