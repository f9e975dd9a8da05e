package dev.millrace.broker.internal.jobs;

import dev.millrace.broker.internal.keyspace.Database;

/** Names a delivery beyond the command that made it. Only the engine's holder may call. */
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

  /** Whether it still has its job, or the slot that a cancellation or a timeout has left it. */
  public final boolean isHeld() {
    return db.lookupRaw(key) instanceof JobQueue queue
        && (Working.held(queue, id, token) != null
            || queue.store.holds.get(Hold.keyOf(token)) != null);
  }

  /** Renews the lease, and puts both it and the timeout off by this long. */
  public final void excuse(long millis) {
    OpenQueue open = jobs.openIfQueue(db, key);
    if (open == null) {
      return;
    }
    Job held = Working.held(open.queue, id, token);
    Hold hold = open.queue.store.holds.get(Hold.keyOf(token));
    if (held != null) {
      Job job = open.queue.lift(held);
      job.leaseUntilMillis = open.nowMillis + millis + job.leaseMillis;
      job.excusedMillis += millis;
      open.queue.file(job);
    } else if (hold != null) {
      open.queue.hold(hold.until(hold.dueAtMillis + millis, hold.excusedUntilMillis));
    }
  }
}
