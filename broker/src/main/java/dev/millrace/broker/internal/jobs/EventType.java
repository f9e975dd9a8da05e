package dev.millrace.broker.internal.jobs;

/** What an entry of the event log reports. The order is stored. */
public enum EventType {
  ADDED,
  DEDUPLICATED,
  WAITING,
  DELAYED,
  WAITING_CHILDREN,
  ACTIVE,
  PROGRESS,
  COMPLETED,
  RETRYING,
  FAILED,
  STALLED,
  TIMED_OUT,
  CANCELLED,
  REMOVED,
  PAUSED,
  RESUMED;

  private final String label = Labels.of(this);

  public String label() {
    return label;
  }

  static EventType ofEntering(JobState state) {
    return switch (state) {
      case WAITING -> WAITING;
      case DELAYED -> DELAYED;
      case ACTIVE -> ACTIVE;
      case WAITING_CHILDREN -> WAITING_CHILDREN;
      case COMPLETED -> COMPLETED;
      case FAILED -> FAILED;
      case CANCELLED -> CANCELLED;
    };
  }
}
