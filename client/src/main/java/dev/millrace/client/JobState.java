package dev.millrace.client;

/** A job is in exactly one of these. */
public enum JobState {
  WAITING,
  DELAYED,
  ACTIVE,
  WAITING_CHILDREN,
  COMPLETED,
  FAILED,
  CANCELLED;

  /** Its name in commands, such as {@code waiting-children}. */
  @Override
  public String toString() {
    return WireNames.onWire(this);
  }
}
