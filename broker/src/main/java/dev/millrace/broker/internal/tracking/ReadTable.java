package dev.millrace.broker.internal.tracking;

import dev.millrace.broker.internal.bytes.Heap;
import dev.millrace.broker.internal.collection.ByteTable;
import dev.millrace.broker.internal.collection.Keyed;
import java.util.Arrays;
import java.util.function.LongPredicate;
import java.util.random.RandomGenerator;

/**
 * Which sessions may have cached which keys. As on Redis, a name counts for every database.
 *
 * <p>It holds ids, so a session that leaves need not be sought in it. A key sheds the ids of such
 * sessions whenever its array is full.
 */
final class ReadTable {
  private static final int KEY_BYTES = Heap.objectBytes(80);
  private static final long[] NOBODY = {};

  private final ByteTable<Readers> table;
  private final LongPredicate isOpen;
  private long itemCount;
  private long keyBytes;

  private static final class Readers extends Keyed {
    /** The readers' ids, in ascending order. */
    long[] ids = NOBODY;

    int count;

    Readers(byte[] key) {
      super(key);
    }
  }

  ReadTable(long seed, LongPredicate isOpen) {
    this.table = new ByteTable<>(seed);
    this.isOpen = isOpen;
  }

  void add(byte[] key, long id) {
    Readers readers = table.get(key);
    if (readers == null) {
      readers = new Readers(key);
      table.put(key, readers);
      keyBytes += KEY_BYTES + (long) key.length;
    } else if (Arrays.binarySearch(readers.ids, 0, readers.count, id) >= 0) {
      return;
    }
    if (readers.count == readers.ids.length) {
      makeRoom(readers);
    }
    int position = -Arrays.binarySearch(readers.ids, 0, readers.count, id) - 1;
    System.arraycopy(readers.ids, position, readers.ids, position + 1, readers.count - position);
    readers.ids[position] = id;
    readers.count++;
    itemCount++;
  }

  /** Forgets a key, and gives the ids of its readers. */
  long[] remove(byte[] key) {
    Readers readers = table.remove(key);
    if (readers == null) {
      return NOBODY;
    }
    itemCount -= readers.count;
    keyBytes -= KEY_BYTES + (long) key.length;
    return Arrays.copyOf(readers.ids, readers.count);
  }

  /** The table must not be empty. */
  byte[] randomKey(RandomGenerator random) {
    return table.random(random).key();
  }

  /** An estimate; an array of ids may be half empty. */
  long heapBytes() {
    return keyBytes + itemCount * 2 * Long.BYTES;
  }

  int keyCount() {
    return table.size();
  }

  /** The pairs of a key and a reader. */
  long itemCount() {
    return itemCount;
  }

  private void makeRoom(Readers readers) {
    int kept = 0;
    for (long id : readers.ids) {
      if (isOpen.test(id)) {
        readers.ids[kept++] = id;
      }
    }
    itemCount -= readers.count - kept;
    readers.count = kept;
    readers.ids = Arrays.copyOf(readers.ids, 2 * kept + 1);
  }
}
