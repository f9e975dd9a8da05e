package dev.millrace.broker.internal.jobs;

import dev.millrace.broker.internal.bytes.ByteHash;
import dev.millrace.broker.internal.collection.RecordLog;
import dev.millrace.broker.internal.timer.TimerQueue;
import java.util.Arrays;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Tombstones, oldest first, and found by job id.
 *
 * <p>Many jobs leave one, so they are made cheap. Each hash bucket names its newest tombstone, and
 * each tombstone the one before it in its bucket. A chain ends where it reaches forgotten ones, so
 * forgetting touches no index. A link is a log id cut to 32 bits; one that has wrapped around only
 * leads to an id that is compared in vain.
 */
final class TombstoneLog {
  private static final int MIN_CAPACITY = 8;
  private static final int BUCKETS_PER_SLOT = 2;
  private static final int SLOT_BYTES = Long.BYTES + BUCKETS_PER_SLOT * Integer.BYTES;

  /** Linking a tombstone misses the cache. Linking many at once lets those misses overlap. */
  private static final int LINK_BATCH = 64;

  private final long seed;
  private final RecordLog log;
  private int[] buckets = new int[MIN_CAPACITY * BUCKETS_PER_SLOT];

  /** A ring, indexed by log id, of each tombstone's hash above its link. */
  private long[] chain = new long[MIN_CAPACITY];

  private long linkedId;
  private boolean sharesIndex;

  TombstoneLog(long seed) {
    this.seed = seed;
    log = new RecordLog();
  }

  /** Forks the original. Each side copies the index before it first changes it. */
  TombstoneLog(TombstoneLog original) {
    seed = original.seed;
    log = new RecordLog(original.log);
    original.linkNew();
    buckets = original.buckets;
    chain = original.chain;
    sharesIndex = true;
    original.sharesIndex = true;
    linkedId = original.linkedId;
  }

  int size() {
    return log.size();
  }

  long oldestAtMillis() {
    return size() == 0 ? TimerQueue.NEVER : log.read(log.droppedId() + 1).getLong();
  }

  long heapBytes() {
    return log.heapBytes() + (long) chain.length * SLOT_BYTES;
  }

  /** What forgetting them all would free. */
  long droppableBytes() {
    return size() == 0
        ? 0
        : log.droppableBytes() + (long) (chain.length - MIN_CAPACITY) * SLOT_BYTES;
  }

  @Nullable Tombstone find(byte[] jobId) {
    linkNew();
    int hash = hash(jobId);
    long newerAge = -1;
    for (int link = buckets[hash & (buckets.length - 1)]; ; ) {
      long age = Integer.toUnsignedLong((int) log.lastId() - link);
      if (age >= size() || age <= newerAge) {
        return null;
      }
      long entry = chain[slotOf(link, chain)];
      if ((int) (entry >>> Integer.SIZE) == hash) {
        Tombstone tombstone = Tombstone.read(log.read(log.lastId() - age));
        if (Arrays.equals(tombstone.id(), jobId)) {
          return tombstone;
        }
      }
      newerAge = age;
      link = (int) entry;
    }
  }

  void add(Tombstone tombstone) {
    if (size() == chain.length) {
      resize(chain.length * 2);
    } else if (sharesIndex) {
      buckets = buckets.clone();
      chain = chain.clone();
      sharesIndex = false;
    }
    tombstone.write(log.begin());
    log.commit();
    chain[slotOf(log.lastId(), chain)] = (long) hash(tombstone.id()) << Integer.SIZE;
    if (log.lastId() - linkedId >= LINK_BATCH) {
      linkNew();
    }
  }

  void forgetOldest() {
    log.dropFirst();
    if (size() < chain.length / 8 && chain.length > MIN_CAPACITY) {
      resize(chain.length / 2);
    }
  }

  void forEach(Consumer<Tombstone> visitor) {
    for (long id = log.droppedId() + 1; id <= log.lastId(); id++) {
      visitor.accept(Tombstone.read(log.read(id)));
    }
  }

  private void linkNew() {
    for (long id = Math.max(linkedId, log.droppedId()) + 1; id <= log.lastId(); id++) {
      int slot = slotOf(id, chain);
      long hash = chain[slot] >>> Integer.SIZE;
      int bucket = (int) hash & (buckets.length - 1);
      chain[slot] = hash << Integer.SIZE | Integer.toUnsignedLong(buckets[bucket]);
      buckets[bucket] = (int) id;
    }
    linkedId = log.lastId();
  }

  private void resize(int capacity) {
    long[] old = chain;
    sharesIndex = false;
    buckets = new int[capacity * BUCKETS_PER_SLOT];
    chain = new long[capacity];
    for (long id = log.droppedId() + 1; id <= log.lastId(); id++) {
      chain[slotOf(id, chain)] = old[slotOf(id, old)];
    }
    linkedId = log.droppedId();
    linkNew();
  }

  private static int slotOf(long id, long[] ring) {
    return (int) id & (ring.length - 1);
  }

  private int hash(byte[] jobId) {
    return ByteHash.of(seed, jobId, 0, jobId.length);
  }
}
