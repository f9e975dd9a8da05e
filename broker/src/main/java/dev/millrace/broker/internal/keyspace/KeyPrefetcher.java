package dev.millrace.broker.internal.keyspace;

import dev.millrace.broker.internal.collection.PackedEntry;
import org.jspecify.annotations.Nullable;

/**
 * Brings the entries of keys that are about to be used into the processor's cache. Only the
 * engine's holder may call, and nothing changes.
 *
 * <p>One lookup in a large table waits for memory several times in a row. Java has no prefetch
 * instruction, but a processor overlaps the reads of a short loop. So each step along the way to a
 * value is taken for all the keys before the next.
 */
public final class KeyPrefetcher {
  /** About as many reads as a processor keeps in flight. */
  public static final int KEYS = 16;

  /** A smaller table stays in the cache by itself. */
  private static final int MIN_TABLE_KEYS = 8192;

  /** The compiler would drop reads whose results go nowhere. */
  @SuppressWarnings("UnusedVariable")
  private long sum;

  public static boolean pays(Database database) {
    return database.size() >= MIN_TABLE_KEYS;
  }

  public void fetch(Database database, byte[][] keys, int count) {
    if (count < 2) {
      return;
    }
    @Nullable Object[] found = database.table.keys.likelyEntries(keys, count);
    long read = 0;
    for (Object stored : found) {
      if (stored instanceof byte[] packed) {
        read += PackedEntry.keyLength(packed) + packed[packed.length - 1];
      }
    }
    for (Object stored : found) {
      if (stored instanceof Entry entry) {
        read += entry.key().length + entry.place() + (entry.value.isEmpty() ? 1 : 0);
      }
    }
    for (Object stored : found) {
      if (stored instanceof Entry entry) {
        read += entry.value.heapBytes();
      }
    }
    sum += read;
  }
}
