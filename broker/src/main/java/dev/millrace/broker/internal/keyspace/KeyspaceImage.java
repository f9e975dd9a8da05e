package dev.millrace.broker.internal.keyspace;

import dev.millrace.broker.internal.block.BlockNamer;
import dev.millrace.broker.internal.block.DamagedBlockException;
import dev.millrace.broker.internal.collection.PackedEntry;
import dev.millrace.broker.internal.effect.EffectSink;
import dev.millrace.broker.internal.effect.EffectWriter;
import dev.millrace.broker.internal.journal.RecordConsumer;
import dev.millrace.broker.internal.journal.StateImage;
import dev.millrace.broker.internal.types.StringValue;
import dev.millrace.broker.internal.types.Value;
import java.util.function.Predicate;

/** Forks of the key tables, written out with the same effects that the journal holds. */
final class KeyspaceImage implements StateImage {
  private static final int RECORD_BYTES = 64 * 1024;

  private final EffectWriter effects;
  private final FrozenKeys keys;
  private final Predicate<Object> wanted;
  private boolean leavesOutDamage;

  KeyspaceImage(EffectWriter start, FrozenKeys keys, Predicate<Object> wanted) {
    this.wanted = wanted;
    this.effects = start;
    this.keys = keys;
  }

  @Override
  public void writeTo(RecordConsumer out) {
    for (int index = 0; index < keys.tables.size(); index++) {
      int database = index;
      keys.tables.get(index).forEach(stored -> write(database, stored, out));
    }
    endRecordFrom(1, out);
  }

  @Override
  public StateImage namingBlocks(BlockNamer namer) {
    effects.nameBlocksTo(namer);
    return this;
  }

  /** Has large values go on without the parts that cannot be read. It returns this image. */
  KeyspaceImage leavingOutDamage() {
    leavesOutDamage = true;
    return this;
  }

  @Override
  public void close() {
    keys.close();
  }

  private void write(int database, Object stored, RecordConsumer out) {
    if (!wanted.test(stored)) {
      return;
    }
    if (stored instanceof byte[] packed && !PackedEntry.isMarked(packed)) {
      effects
          .putLong(Operation.SET_STRING)
          .putLong(database)
          .putBytes(packed, PackedEntry.KEY_OFFSET, PackedEntry.keyLength(packed))
          .putBytes(packed, PackedEntry.valueOffset(packed), PackedEntry.valueLength(packed))
          .putLong(Database.NO_EXPIRY);
    } else {
      Value value = StoredValues.valueOf(stored, keys.cold);
      writeValue(
          database,
          PackedEntry.keyOf(stored),
          effects.namesBlocks() ? value : ColdValue.load(value),
          StoredValues.deadlineOf(stored),
          out);
    }
    endRecordFrom(RECORD_BYTES, out);
  }

  private void writeValue(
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
              KeyspaceImage.this.begin(Operation.SELECT, database, key);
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
