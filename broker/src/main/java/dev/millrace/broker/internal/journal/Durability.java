package dev.millrace.broker.internal.journal;

/** What has become of an appended record. */
public enum Durability {
  /** Nothing that depends on the record may leave yet. */
  PENDING,
  /** The record is as safe as the sync policy promises. */
  DURABLE,
  /** Storage failed first. The record may or may not be recovered, so it is not acknowledged. */
  LOST
}
