package dev.millrace.broker.internal.keyspace;

import dev.millrace.broker.internal.block.BlockNamer;
import dev.millrace.broker.internal.collection.ByteTable;
import dev.millrace.broker.internal.collection.PackedEntry;
import dev.millrace.broker.internal.effect.EffectWriter;
import dev.millrace.broker.internal.journal.RecordConsumer;
import dev.millrace.broker.internal.journal.StateImage;
import dev.millrace.broker.internal.types.Value;
import java.util.function.Predicate;

/** Forks of the key tables, written out with the same effects that the journal holds. */
final class KeyspaceImage implements StateImage {
  /** A smaller table loads quickly in any order. */
  private static final int MIN_SHAPED_KEYS = 8192;

  private final EffectWriter effects;
  private final FrozenKeys keys;
  private final Predicate<Object> wanted;
  private final KeyRecorder recorder;

  KeyspaceImage(EffectWriter start, FrozenKeys keys, Predicate<Object> wanted) {
    this.wanted = wanted;
    this.effects = start;
    this.keys = keys;
    recorder = new KeyRecorder(start);
  }

  @Override
  public void writeTo(RecordConsumer out) {
    for (int index = 0; index < keys.tables.size(); index++) {
      int database = index;
      ByteTable<Object> table = keys.tables.get(index);
      if (effects.namesBlocks() && table.size() >= MIN_SHAPED_KEYS) {
        effects.putLong(Operation.TABLE_SHAPE).putLong(database);
        effects.putLong(table.seed()).putLong(table.size());
      }
      table.forEach(stored -> write(database, stored, out));
    }
    recorder.flush(out);
  }

  @Override
  public StateImage namingBlocks(BlockNamer namer) {
    effects.nameBlocksTo(namer);
    return this;
  }

  /** Has large values go on without the parts that cannot be read. It returns this image. */
  KeyspaceImage leavingOutDamage() {
    recorder.leavesOutDamage = true;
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
      recorder.write(
          database,
          PackedEntry.keyOf(stored),
          effects.namesBlocks() ? value : ColdValue.load(value),
          StoredValues.deadlineOf(stored),
          out);
    }
    recorder.endRecordIfFull(out);
  }
}
