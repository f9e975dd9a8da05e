package dev.millrace.broker.internal.jobs;

import dev.millrace.broker.internal.keyspace.Database;

/**
 * A handle on one delivery that stays usable after its command has ended. Only the engine's holder
 * may call.
 */
public class Delivery {
  private final Jobs jobs;
  private final Database db;
  private final byte[] key;
  private final byte[] id;
  private final long token;

  protected Delivery(OpenQueue open, Job held) {
    this.jobs = open.jobs;
    this.db = open.db;
    this.key = open.key;
    this.id = held.key();
    this.token = held.token;
  }

  public final long token() {
    return token;
  }

  public final byte[] queueKey() {
    return key;
  }

  public final byte[] jobId() {
    return id;
  }

  /** Whether it still holds its job, or has a {@link RevokedLease}. */
  public final boolean isHeld() {
    return db.lookupRaw(key) instanceof JobQueue queue
        && (Leases.held(queue, id, token) != null
            || queue.store.revokedLeases.get(RevokedLease.keyOf(token)) != null);
  }

  /** Renews the lease, and puts both it and the timeout off by this long. */
  public final void excuse(long millis) {
    OpenQueue open = jobs.openIfQueue(db, key);
    if (open == null) {
      return;
    }
    Job held = Leases.held(open.queue, id, token);
    RevokedLease revoked = open.queue.store.revokedLeases.get(RevokedLease.keyOf(token));
    if (held != null) {
      Job job = open.queue.beginUpdate(held);
      job.leaseUntilMillis = open.nowMillis + millis + job.leaseMillis;
      job.excusedMillis += millis;
      open.queue.commitUpdate(job);
    } else if (revoked != null) {
      open.queue.putRevokedLease(
          revoked.until(revoked.dueAtMillis + millis, revoked.excusedUntilMillis));
    }
  }
}
