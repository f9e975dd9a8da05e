package dev.millrace.broker.internal.collection;

import dev.millrace.broker.internal.effect.EffectWriter;
import dev.millrace.broker.internal.reply.BulkSink;

/** Byte strings in order, for reading. */
public interface Strings {
  int size();

  /** The string at an index. The caller may keep the array, and must not change it. */
  byte[] get(int index);

  int lengthOf(int index);

  void writeTo(BulkSink reply, int index);

  void writeTo(EffectWriter effect, int index);

  /** The first match at {@code from} or a multiple of {@code step} beyond it, or else -1. */
  int indexOf(byte[] string, int from, int step);
}
