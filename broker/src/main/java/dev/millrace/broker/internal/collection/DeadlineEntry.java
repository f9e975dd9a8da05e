package dev.millrace.broker.internal.collection;

import dev.millrace.broker.internal.effect.EffectWriter;

/** An immutable entry of an {@link DeadlineIndex}. */
public abstract class DeadlineEntry extends Keyed {
  /** May be {@link TimerQueue#NEVER}. */
  public final long dueAtMillis;

  protected DeadlineEntry(byte[] key, long dueAtMillis) {
    super(key);
    this.dueAtMillis = dueAtMillis;
  }

  public abstract long heapBytes();

  public abstract void write(EffectWriter out);
}
