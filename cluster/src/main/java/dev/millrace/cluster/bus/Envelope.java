package dev.millrace.cluster.bus;

import dev.millrace.broker.internal.bytes.Bytes;
import dev.millrace.broker.internal.effect.EffectReader;
import dev.millrace.broker.internal.effect.EffectWriter;
import dev.millrace.broker.internal.pubsub.PubSub;

/**
 * A published message on its way.
 *
 * @param shard where it was published
 * @param staysInShard whether it is for a shard channel
 */
@SuppressWarnings("ArrayRecordComponent") // Never compared.
record Envelope(String shard, boolean staysInShard, byte[] channel, byte[] payload) {
  private static final int OVERHEAD_BYTES = 96;

  static Envelope fromBytes(byte[] bytes) {
    EffectReader in = new EffectReader(bytes, bytes.length);
    return new Envelope(Bytes.text(in.getBytes()), in.getBoolean(), in.getBytes(), in.getBytes());
  }

  long heapBytes() {
    return OVERHEAD_BYTES + (long) channel.length + payload.length;
  }

  byte[] toBytes() {
    return new EffectWriter()
        .putBytes(Bytes.of(shard))
        .putBoolean(staysInShard)
        .putBytes(channel)
        .putBytes(payload)
        .toBytes();
  }

  /** Publishes it in a replica of some shard, if it is meant for that. The engine is held. */
  void openIn(String replicaShard, PubSub pubSub) {
    if (!staysInShard) {
      pubSub.publish(channel, payload);
    } else if (shard.equals(replicaShard)) {
      pubSub.publishToShard(channel, payload);
    }
  }
}
