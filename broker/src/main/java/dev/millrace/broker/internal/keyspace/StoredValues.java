package dev.millrace.broker.internal.keyspace;

import dev.millrace.broker.internal.bytes.Bytes;
import dev.millrace.broker.internal.collection.PackedEntry;
import dev.millrace.broker.internal.types.StringValue;
import dev.millrace.broker.internal.types.Value;
import org.jspecify.annotations.Nullable;

/** Reads what a {@link KeyTable} stores under a key, whether it is an entry or a packed array. */
final class StoredValues {
  private StoredValues() {}

  static long deadlineOf(@Nullable Object stored) {
    return stored instanceof Entry entry ? entry.expiresAtMillis : Database.NO_EXPIRY;
  }

  /** The value without reading the disk, so it may be a {@link ColdValue}. */
  static Value valueOf(Object stored, ColdData cold) {
    if (stored instanceof Entry entry) {
      return entry.value;
    }
    byte[] packed = (byte[]) stored;
    return PackedEntry.isMarked(packed) ? cold.unpack(packed) : viewOf(packed);
  }

  static Value detachedCopy(Object stored, ColdData cold) {
    return stored instanceof byte[] packed && !PackedEntry.isMarked(packed)
        ? new StringValue(viewOf(packed).toBytes())
        : valueOf(stored, cold).fork();
  }

  static long heapBytesOf(Object stored) {
    return stored instanceof Entry entry
        ? entry.heapBytes()
        : Bytes.heapBytes(((byte[]) stored).length);
  }

  private static StringValue viewOf(byte[] packed) {
    return new StringValue(
        packed, PackedEntry.valueOffset(packed), PackedEntry.valueLength(packed));
  }
}
