package dev.millrace.broker.internal.replicaof;

import dev.millrace.broker.internal.bytes.Bytes;
import dev.millrace.broker.internal.effect.EffectReader;
import dev.millrace.broker.internal.effect.EffectWriter;

/**
 * How much of a primary's stream the data reflects. It is stored in the same step as the changes.
 *
 * @param replicationId empty if the data is at no point of any stream, and needs a full copy
 * @param database the one that the stream has selected
 */
record StreamPosition(String replicationId, long offset, int database) {
  static final StreamPosition NONE = new StreamPosition("", 0, 0);

  static StreamPosition read(byte[] stored) {
    EffectReader in = new EffectReader(stored, stored.length);
    return new StreamPosition(Bytes.text(in.getBytes()), in.getLong(), in.getInt());
  }

  StreamPosition inDatabase(int selected) {
    return new StreamPosition(replicationId, offset, selected);
  }

  byte[] toBytes() {
    return new EffectWriter()
        .putBytes(Bytes.of(replicationId))
        .putLong(offset)
        .putLong(database)
        .toBytes();
  }
}
