package dev.millrace.cluster.move;

import dev.millrace.broker.internal.engine.Engine;
import dev.millrace.broker.internal.keyspace.KeyTransfer;
import org.jspecify.annotations.Nullable;

/** Applies a record that was made elsewhere on the leader of a shard. The engine is held. */
public final class RecordAdoption {
  private RecordAdoption() {}

  /** Failing to journal a larger record would cost the replica its lead, at every try. */
  public static long maxBytes(Engine engine) {
    return engine.memory().heap().stepBytes() / 10 * 9;
  }

  /** As {@link KeyTransfer#adopt}, but it throws if the shard has no room. */
  public static byte @Nullable [] adopt(Engine engine, byte[] record) {
    engine.memory().review();
    if (engine.memory().isFull()) {
      boolean isDiskShort = engine.journal().diskShortage() != null;
      throw new MoveException(isDiskShort ? "its disk is short of space" : "its memory is full");
    }
    if (record.length > maxBytes(engine)) {
      throw new MoveException("a value of " + record.length + " bytes is too large for its heap");
    }
    try {
      return new KeyTransfer(engine.keyspace()).adopt(record, record.length);
    } catch (RuntimeException | VirtualMachineError failure) {
      engine.journal().reset(failure);
      throw failure;
    }
  }
}
