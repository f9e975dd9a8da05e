package dev.millrace.broker.internal.jobs;

import dev.millrace.broker.internal.collection.Keyed;
import dev.millrace.broker.internal.effect.EffectWriter;

/** An immutable entry of an {@link Agenda}. */
abstract class Dated extends Keyed {
  /** May be {@link TimerQueue#NEVER}. */
  final long dueAtMillis;

  Dated(byte[] key, long dueAtMillis) {
    super(key);
    this.dueAtMillis = dueAtMillis;
  }

  abstract long heapBytes();

  abstract void write(EffectWriter out);
}
