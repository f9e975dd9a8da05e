package dev.millrace.broker.internal.session;

/** Hears which session has taken a job or renewed its lease. The engine is held. */
@FunctionalInterface
public interface LeaseListener {
  /** One delivery of a job. Only the engine's holder may call. */
  interface Lease {
    /** Tells this delivery from every other. */
    long token();

    /** Whether the delivery has yet to end. */
    boolean isHeld();

    /** Lets so much of the time to come count against neither the lease nor the job's timeout. */
    void excuse(long millis);
  }

  void leased(Session holder, Lease lease);
}
