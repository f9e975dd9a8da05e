package dev.millrace.broker.internal.keyspace;

import dev.millrace.broker.internal.bytes.Bytes;
import dev.millrace.broker.internal.bytes.Heap;
import dev.millrace.broker.internal.collection.ByteTable;
import dev.millrace.broker.internal.collection.Keyed;
import org.jspecify.annotations.Nullable;

/**
 * When and how often a database's keys were used. It stands beside the keys, so that they cost
 * nothing more while no policy asks. It is neither journalled nor part of a snapshot.
 */
final class KeyUses {
  private static final int USE_BYTES = Heap.objectBytes(32);

  private final ByteTable<Use> uses;
  private long useBytes;

  static final class Use extends Keyed {
    long atMillis;
    int frequency;

    private Use(byte[] key) {
      super(key);
    }
  }

  KeyUses(long seed) {
    uses = new ByteTable<>(seed);
  }

  long heapBytes() {
    return uses.heapBytes() + useBytes;
  }

  @Nullable Use find(byte[] key) {
    return uses.get(key);
  }

  void put(byte[] key, long atMillis, int frequency) {
    Use use = uses.get(key);
    if (use == null) {
      use = new Use(key);
      uses.put(key, use);
      useBytes += heapBytesOf(key);
    }
    use.atMillis = atMillis;
    use.frequency = frequency;
  }

  void remove(byte[] key) {
    if (uses.remove(key) != null) {
      useBytes -= heapBytesOf(key);
    }
  }

  private static long heapBytesOf(byte[] key) {
    return USE_BYTES + Bytes.heapBytes(key.length);
  }
}
