package dev.millrace.client.internal.outbox;

import org.jspecify.annotations.Nullable;

/** Holds a client's outbox, if it has one. It is filled before the client is shared. */
public final class OutboxSlot {
  private @Nullable Outbox outbox;

  public void set(Outbox outbox) {
    this.outbox = outbox;
  }

  public @Nullable Outbox get() {
    return outbox;
  }

  /** The outbox, if the calling thread is in one of its transactions. */
  public @Nullable Outbox inTransaction() {
    return outbox != null && outbox.isInTransaction() ? outbox : null;
  }
}
