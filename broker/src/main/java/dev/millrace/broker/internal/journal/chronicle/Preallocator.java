package dev.millrace.broker.internal.journal.chronicle;

import dev.millrace.broker.internal.disk.Disk;
import dev.millrace.broker.internal.journal.JournalThread;
import dev.millrace.broker.internal.journal.SyncPolicy;
import dev.millrace.broker.internal.thread.Vitals;
import java.io.IOException;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Writes zeros ahead of the records in the active segment, so that an append finds its disk space
 * taken already. It has a thread of its own, which never waits for a force.
 *
 * <p>The amount follows the rate of writing. It is small under a light load, because zeros that are
 * forced before a record replaces them cost a needless write, and an idle broker should take little
 * space.
 */
final class Preallocator {
  private static final long MAX_TARGET_BYTES = 4 << 20;
  private static final long MIN_UNIT_BYTES = 8 << 10;
  private static final long MAX_UNIT_BYTES = 64 << 10;
  private static final long BUSY_NANOS = TimeUnit.MILLISECONDS.toNanos(50);
  private static final long RETRY_NANOS = TimeUnit.MILLISECONDS.toNanos(100);
  private static final Logger LOG = LoggerFactory.getLogger(ChronicleJournal.class);

  private final JournalThread thread = new JournalThread("reserve", this::step);
  private final Disk disk;
  private final Supplier<ChronicleSegment> active;
  private final Supplier<SyncPolicy> policy;
  private volatile long targetBytes = ChronicleSegment.INITIAL_RESERVE_BYTES;
  private volatile @Nullable String shortage;
  private volatile long usualForceBytes;
  private long toppedUpAtNanos = System.nanoTime() - BUSY_NANOS;

  Preallocator(Disk disk, Supplier<ChronicleSegment> active, Supplier<SyncPolicy> policy) {
    this.disk = disk;
    this.active = active;
    this.policy = policy;
  }

  void start(Vitals vitals) {
    thread.start(vitals);
  }

  void stop() {
    thread.stop();
  }

  /** Why no more zeros can be written, or null if they can. */
  @Nullable String shortage() {
    return shortage;
  }

  /** The appender calls this after each record. */
  void replenish(ChronicleSegment segment) {
    if (isLow(segment) && shortage == null) {
      thread.wake();
    }
  }

  /** For one thread at a time. */
  @SuppressWarnings("NonAtomicVolatileUpdate")
  void noteForce(long bytes) {
    usualForceBytes += (Math.min(bytes, 2 * MAX_UNIT_BYTES) - usualForceBytes) / 64;
  }

  private boolean isLow(ChronicleSegment segment) {
    return segment.headroomBytes() < targetBytes * 3 / 4;
  }

  private long step() {
    ChronicleSegment segment = active.get();
    if (shortage == null && !isLow(segment)) {
      return JournalThread.UNTIL_WOKEN;
    }
    long now = System.nanoTime();
    long wantedBytes = now - toppedUpAtNanos < BUSY_NANOS ? targetBytes * 2 : targetBytes / 2;
    long mostBytes = Long.highestOneBit(Math.min(MAX_TARGET_BYTES, Math.max(0, disk.spareBytes())));
    targetBytes =
        Math.max(ChronicleSegment.INITIAL_RESERVE_BYTES, Math.min(wantedBytes, mostBytes));
    toppedUpAtNanos = now;
    try {
      segment.reserve(targetBytes, zeroWriteBytes());
      if (shortage != null) {
        shortage = null;
        LOG.info("The journal has disk space again and accepts writes");
      }
      return JournalThread.UNTIL_WOKEN;
    } catch (IOException | RuntimeException | OutOfMemoryError e) {
      if (shortage == null) {
        LOG.warn("Refusing writes until the journal can reserve disk space: {}", e.toString());
      }
      shortage = "cannot reserve disk space for the journal: " + e.getMessage();
      return RETRY_NANOS;
    }
  }

  /**
   * Linux caches a file in units as large as the writes that filled it. Large units save page
   * faults, but each force writes whole units. So when every commit is forced, the unit follows the
   * size of a force.
   */
  private int zeroWriteBytes() {
    return policy.get() == SyncPolicy.ALWAYS
        ? (int)
            Math.min(MAX_UNIT_BYTES, Long.highestOneBit(Math.max(MIN_UNIT_BYTES, usualForceBytes)))
        : ChronicleSegment.MAX_ZERO_WRITE_BYTES;
  }
}
