package dev.millrace.broker.internal.jobs;

/** What came of adding one job. The order is stored. */
public enum AddStatus {
  ADDED,
  REPLACED,
  /** Nothing was added, since the id is in use. */
  EXISTS,
  DEDUPLICATED,
  THROTTLED,
  /** Nothing was replaced, since the job is running. */
  ACTIVE;

  private final String label = Labels.of(this);

  public String label() {
    return label;
  }
}
