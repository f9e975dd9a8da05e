package dev.millrace.broker.internal.keyspace;

import dev.millrace.broker.internal.collection.PackedEntry;
import dev.millrace.broker.internal.effect.EffectWriter;
import dev.millrace.broker.internal.journal.RecordConsumer;
import dev.millrace.broker.internal.journal.StateImage;
import dev.millrace.broker.internal.types.StringValue;
import java.util.function.Predicate;

/** Forks of the key tables, written out with the same effects that the journal holds. */
final class KeyspaceImage implements StateImage {
  private static final int RECORD_BYTES = 64 * 1024;

  private final EffectWriter effects;
  private final FrozenKeys keys;
  private final Predicate<Object> wanted;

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
  public void close() {
    keys.close();
  }

  private void write(int database, Object stored, RecordConsumer out) {
    if (!wanted.test(stored)) {
      return;
    }
    if (stored instanceof Entry entry) {
      writeEntry(database, entry, out);
    } else {
      byte[] packed = (byte[]) stored;
      effects
          .putLong(Operation.SET_STRING)
          .putLong(database)
          .putBytes(packed, PackedEntry.KEY_OFFSET, PackedEntry.keyLength(packed))
          .putBytes(packed, PackedEntry.valueOffset(packed), PackedEntry.valueLength(packed))
          .putLong(Database.NO_EXPIRY);
    }
    endRecordFrom(RECORD_BYTES, out);
  }

  private void writeEntry(int database, Entry entry, RecordConsumer out) {
    if (entry.value instanceof StringValue string) {
      begin(Operation.SET_STRING, database, entry)
          .putBytes(string.array(), string.offset(), string.length())
          .putLong(entry.expiresAtMillis);
      return;
    }
    // Each record repeats the key, so it must hold enough to outweigh even a huge one.
    long recordBytes = RECORD_BYTES + 2L * entry.key().length;
    begin(Operation.CREATE, database, entry).putLong(entry.value.type().code());
    entry.value.describe(
        operation -> {
          if (endRecordFrom(recordBytes, out)) {
            begin(Operation.SELECT, database, entry);
          }
          return effects.putLong(Operation.FIRST_OF_VALUE + (long) operation);
        });
    if (entry.hasDeadline()) {
      begin(Operation.EXPIRE_AT, database, entry).putLong(entry.expiresAtMillis);
    }
  }

  private EffectWriter begin(int operation, int database, Entry entry) {
    return effects.putLong(operation).putLong(database).putBytes(entry.key());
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
