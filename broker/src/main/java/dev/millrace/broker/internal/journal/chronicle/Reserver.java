package dev.millrace.broker.internal.journal.chronicle;

import dev.millrace.broker.internal.journal.SyncPolicy;
import dev.millrace.broker.internal.thread.Vitals;
import java.io.IOException;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Keeps reserved space ahead of the appender, on a thread that never forces. The reserve follows
 * the rate of writing: zeros that a force catches are written twice, and an idle broker should hold
 * little.
 */
final class Reserver {
  private static final long MAX_TARGET_BYTES = 4 << 20;
  private static final long BUSY_NANOS = TimeUnit.MILLISECONDS.toNanos(50);
  private static final long RETRY_NANOS = TimeUnit.MILLISECONDS.toNanos(100);
  private static final Logger LOG = LoggerFactory.getLogger(ChronicleJournal.class);

  private final Worker worker = new Worker("reserve", this::step);
  private final Disk disk;
  private final Supplier<Segment> active;
  private final Supplier<SyncPolicy> policy;
  private volatile long targetBytes = Segment.INITIAL_RESERVE_BYTES;
  private volatile @Nullable String shortage;
  private long toppedUpAtNanos = System.nanoTime() - BUSY_NANOS;

  Reserver(Disk disk, Supplier<Segment> active, Supplier<SyncPolicy> policy) {
    this.disk = disk;
    this.active = active;
    this.policy = policy;
  }

  void start(Vitals vitals) {
    worker.start(vitals);
  }

  void stop() {
    worker.stop();
  }

  /** Why the reserve cannot be kept up, or null if it can. */
  @Nullable String shortage() {
    return shortage;
  }

  /** The appender calls this after each record. */
  void replenish(Segment segment) {
    if (isLow(segment) && shortage == null) {
      worker.wake();
    }
  }

  private boolean isLow(Segment segment) {
    return segment.headroomBytes() < targetBytes * 3 / 4;
  }

  private long step() {
    Segment segment = active.get();
    if (shortage == null && !isLow(segment)) {
      return Worker.UNTIL_WOKEN;
    }
    long now = System.nanoTime();
    long wantedBytes = now - toppedUpAtNanos < BUSY_NANOS ? targetBytes * 2 : targetBytes / 2;
    long mostBytes = Long.highestOneBit(Math.min(MAX_TARGET_BYTES, Math.max(0, disk.spareBytes())));
    targetBytes = Math.max(Segment.INITIAL_RESERVE_BYTES, Math.min(wantedBytes, mostBytes));
    toppedUpAtNanos = now;
    try {
      segment.reserve(targetBytes, zeroWriteBytes());
      if (shortage != null) {
        shortage = null;
        LOG.info("The journal has disk space again and accepts writes");
      }
      return Worker.UNTIL_WOKEN;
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
   * faults, but each force writes whole units. So with a force per commit, the unit grows only with
   * the rate, and thus with the commits: from 8 KB to 64 KB.
   */
  private int zeroWriteBytes() {
    return policy.get() == SyncPolicy.ALWAYS
        ? (int) (targetBytes / 64)
        : Segment.MAX_ZERO_WRITE_BYTES;
  }
}
