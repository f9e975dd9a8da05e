package dev.millrace.broker.internal.keyspace;

import dev.millrace.broker.internal.block.DamagedBlockException;
import dev.millrace.broker.internal.effect.EffectSink;
import dev.millrace.broker.internal.effect.EffectWriter;
import dev.millrace.broker.internal.journal.RecordConsumer;
import dev.millrace.broker.internal.types.StringValue;
import dev.millrace.broker.internal.types.Value;

/**
 * Describes whole keys as records, which make the keys when they are applied in order. A large
 * value takes many records. Not thread-safe.
 */
public final class KeyRecorder {
  private static final int RECORD_BYTES = 64 * 1024;

  boolean leavesOutDamage;
  private final EffectWriter effects;

  /** The first record begins with what the writer holds already. */
  public KeyRecorder(EffectWriter effects) {
    this.effects = effects;
  }

  /** Call it after each key. */
  public void endRecordIfFull(RecordConsumer out) {
    endRecordFrom(RECORD_BYTES, out);
  }

  /** Hands on the last record. */
  public void flush(RecordConsumer out) {
    endRecordFrom(1, out);
  }

  public void write(
      int database, byte[] key, Value value, long expiresAtMillis, RecordConsumer out) {
    if (value instanceof ColdValue cold) {
      begin(Operation.COLD_VALUE, database, key)
          .putLong(cold.type().code())
          .putBlock(cold.block)
          .putLong(expiresAtMillis);
      return;
    }
    if (value instanceof StringValue string) {
      begin(Operation.SET_STRING, database, key)
          .putBytes(string.array(), string.offset(), string.length())
          .putLong(expiresAtMillis);
      return;
    }
    // Each record repeats the key, so it must hold enough to outweigh even a huge one.
    long recordBytes = RECORD_BYTES + 2L * key.length;
    begin(Operation.CREATE, database, key).putLong(value.type().code());
    value.describe(
        new EffectSink() {
          @Override
          public EffectWriter begin(int operation) {
            if (endRecordFrom(recordBytes, out)) {
              KeyRecorder.this.begin(Operation.SELECT, database, key);
            }
            return effects.putLong(Operation.FIRST_OF_VALUE + (long) operation);
          }

          @Override
          public boolean namesBlocks() {
            return effects.namesBlocks();
          }

          @Override
          public void leaveOut(String part, DamagedBlockException damage) {
            if (!leavesOutDamage) {
              throw damage;
            }
          }
        });
    if (expiresAtMillis != Database.NO_EXPIRY) {
      begin(Operation.EXPIRE_AT, database, key).putLong(expiresAtMillis);
    }
  }

  private EffectWriter begin(int operation, int database, byte[] key) {
    return effects.putLong(operation).putLong(database).putBytes(key);
  }

  private boolean endRecordFrom(long minimumBytes, RecordConsumer out) {
    if (effects.length() < minimumBytes) {
      return false;
    }
    out.accept(effects.buffer(), effects.length());
    effects.dropFirst(effects.length());
    return true;
  }
}
