package dev.millrace.broker.internal.types.stream;

import dev.millrace.broker.internal.bytes.Bytes;
import dev.millrace.broker.internal.bytes.Heap;
import dev.millrace.broker.internal.collection.Keyed;
import dev.millrace.broker.internal.effect.EffectWriter;
import org.jspecify.annotations.Nullable;

/** A member of a group. Its key is its name. */
public final class StreamConsumer extends Keyed {
  /** The active time of a consumer that was never given an entry, as in the protocol. */
  public static final long NEVER_ACTIVE = -1;

  private static final int FIXED_BYTES = Heap.objectBytes(200);

  final @Nullable Object owner;
  long seenAtMillis;
  long activeAtMillis = NEVER_ACTIVE;
  private final PendingList pending;

  StreamConsumer(byte[] name, @Nullable Object owner, PendingList pending) {
    super(name);
    this.owner = owner;
    this.pending = pending;
  }

  StreamConsumer copyFor(@Nullable Object newOwner) {
    StreamConsumer copy = new StreamConsumer(key(), newOwner, pending.fork());
    copy.seenAtMillis = seenAtMillis;
    copy.activeAtMillis = activeAtMillis;
    return copy;
  }

  public PendingList pending() {
    return pending;
  }

  /** When it last tried to read or claim. */
  public long seenAtMillis() {
    return seenAtMillis;
  }

  /** When it was last given an entry. */
  public long activeAtMillis() {
    return activeAtMillis;
  }

  long heapBytes() {
    return FIXED_BYTES + Bytes.heapBytes(key().length);
  }

  void writeTo(EffectWriter effect) {
    effect.putBytes(key()).putLong(seenAtMillis).putLong(activeAtMillis);
  }
}
