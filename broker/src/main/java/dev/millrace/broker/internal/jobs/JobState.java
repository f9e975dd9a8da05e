package dev.millrace.broker.internal.jobs;

/** Where a job stands. The order is stored. */
public enum JobState {
  WAITING,
  DELAYED,
  ACTIVE,
  WAITING_CHILDREN,
  COMPLETED,
  FAILED,
  CANCELLED;

  private final String label = Labels.of(this);

  public String label() {
    return label;
  }

  public boolean isFinished() {
    return this == COMPLETED || this == FAILED || this == CANCELLED;
  }
}
