package dev.millrace.cluster.move;

import dev.millrace.broker.internal.bytes.Bytes;
import dev.millrace.broker.internal.effect.EffectReader;
import dev.millrace.broker.internal.effect.EffectWriter;

/**
 * What the source of a move asks of its target. The answer is only whether it is done and
 * committed.
 *
 * @param attempt the source's number for this attempt, which it never uses for another
 * @param sequence counts the attempt's requests, from 0
 */
@SuppressWarnings("ArrayRecordComponent") // Never compared.
record Request(Kind kind, String source, long attempt, long sequence, byte[] body) {
  enum Kind {
    /** The body is a bitmap of the slots. */
    BEGIN,
    /** The body is a chunk of records. */
    RECORDS,
    /** The body is a chunk of function libraries. */
    LIBRARIES,
    TAKE_OVER,
    /** Workers may have been kept from extending their leases. */
    TAKE_OVER_LATE,
    ABANDON
  }

  static Request fromBytes(byte[] bytes) {
    EffectReader in = new EffectReader(bytes, bytes.length);
    return new Request(
        Kind.valueOf(Bytes.text(in.getBytes())),
        Bytes.text(in.getBytes()),
        in.getLong(),
        in.getLong(),
        in.getBytes());
  }

  byte[] toBytes() {
    return new EffectWriter()
        .putBytes(Bytes.of(kind.name()))
        .putBytes(Bytes.of(source))
        .putLong(attempt)
        .putLong(sequence)
        .putBytes(body)
        .toBytes();
  }
}
