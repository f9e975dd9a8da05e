package dev.millrace.broker.internal.jobs;

/** The numbers that a queue keeps besides its settings. Each begins at 0. The order is stored. */
public enum QueueVariable {
  /** The latest place in line that was given out. Jobs and turns draw from it. */
  LAST_PLACE,
  LAST_GENERATED_ID,
  TOTAL_ADDED,
  TOTAL_COMPLETED,
  TOTAL_FAILED,
  /** The place that the jobs without a group wait behind, when they compete with groups. */
  UNGROUPED_TURN,
  RATE_USED,
  RATE_ENDS_AT,
  PAUSED_UNTIL,
  /** When the broker last started while this queue had active jobs. */
  RESUMED_AT,
  /** 1 while the waiting parents are being checked for lost children. */
  AUDITING,
  AUDIT_FROM_PLACE,
  TOTAL_CANCELLED,
  /**
   * Random and positive. It is 0 in a new queue and one of format 1, until that is first opened.
   */
  IDENTITY,
  /** What is added to the ids of the event log to give those that clients see. */
  EVENT_OFFSET
}
