package dev.millrace.broker.internal.session;

/** Hears which session has taken a job or renewed its lease. The engine is held. */
@FunctionalInterface
public interface LeaseListener {
  /** One delivery of a job. Only the engine's holder may call. */
  interface Lease {
    /** Tells this delivery from every other. */
    long token();

    byte[] queueKey();

    byte[] jobId();

    /** Whether the delivery has yet to end. */
    boolean isHeld();

    /** Extends the lease and the job's timeout by this much. */
    void excuse(long millis);
  }

  void leased(Session holder, Lease lease);
}
