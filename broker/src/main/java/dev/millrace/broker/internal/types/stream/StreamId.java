package dev.millrace.broker.internal.types.stream;

import dev.millrace.broker.internal.bytes.Bytes;
import dev.millrace.broker.internal.bytes.Longs;
import dev.millrace.broker.internal.effect.EffectReader;
import dev.millrace.broker.internal.effect.EffectWriter;
import java.util.Arrays;

/** An entry's place in a stream. Both parts are unsigned. */
public record StreamId(long millis, long sequence) implements Comparable<StreamId> {
  /** The greatest value of either part. */
  public static final long MAX_PART = -1;

  public static final StreamId MIN = new StreamId(0, 0);
  public static final StreamId MAX = new StreamId(MAX_PART, MAX_PART);

  static final int MAX_TEXT_BYTES = 2 * Longs.MAX_LENGTH + 1;

  /** The id just above one that is not {@link #MAX}. */
  public StreamId next() {
    return new StreamId(sequence == MAX_PART ? millis + 1 : millis, sequence + 1);
  }

  /** The id just below one that is not {@link #MIN}. */
  public StreamId previous() {
    return new StreamId(sequence == 0 ? millis - 1 : millis, sequence - 1);
  }

  public boolean isBefore(StreamId other) {
    return compareTo(other) < 0;
  }

  @Override
  public int compareTo(StreamId other) {
    return compareTo(other.millis, other.sequence);
  }

  int compareTo(long otherMillis, long otherSequence) {
    return millis == otherMillis
        ? Long.compareUnsigned(sequence, otherSequence)
        : Long.compareUnsigned(millis, otherMillis);
  }

  public byte[] toBytes() {
    byte[] text = new byte[MAX_TEXT_BYTES];
    return Arrays.copyOf(text, format(text));
  }

  @Override
  public String toString() {
    return Bytes.text(toBytes());
  }

  /** Writes the text at the start of {@code target}, and returns its length. */
  int format(byte[] target) {
    int dash = formatPart(millis, target, 0);
    target[dash] = '-';
    return formatPart(sequence, target, dash + 1);
  }

  /** The milliseconds, shifted so that signed comparison sorts them. */
  long order() {
    return millis + Long.MIN_VALUE;
  }

  EffectWriter writeTo(EffectWriter effect) {
    return effect.putLong(millis).putLong(sequence);
  }

  static StreamId read(EffectReader fields) {
    return new StreamId(fields.getLong(), fields.getLong());
  }

  private static int formatPart(long part, byte[] target, int offset) {
    if (part >= 0) {
      return Longs.write(part, target, offset);
    }
    int lastDigit = Longs.write(Long.divideUnsigned(part, 10), target, offset);
    return Longs.write(Long.remainderUnsigned(part, 10), target, lastDigit);
  }
}
