package dev.millrace.broker.internal.journal;

/**
 * When the journal is forced to disk. An acknowledged write survives a killed process under every
 * policy.
 */
public enum SyncPolicy {
  /** Before each acknowledgement, so an acknowledged write also survives a power cut. */
  ALWAYS,
  /** Once a second. */
  EVERYSEC,
  /** When the operating system chooses, and at rotation and shutdown. */
  NO
}
