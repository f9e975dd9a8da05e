package dev.millrace.broker.internal.session;

/**
 * What one feature keeps for one session. A session holds at most one of each {@link Kind}, and
 * knows nothing of it but these methods. The class that implements it has a method {@code
 * of(session)}, which finds it with its own type.
 */
public interface Attachment {
  /** The features that keep something for a session. */
  enum Kind {
    BLOCKED_CALL,
    TRANSACTION,
    TRACKER,
    RESTRICTIONS,
    ROUTING_RETRY
  }

  /** An estimate of the heap that counts against the client's limits. */
  default long heapBytes() {
    return 0;
  }

  /** Releases what it holds elsewhere, after the session has dropped it. */
  default void onDetached() {}
}
