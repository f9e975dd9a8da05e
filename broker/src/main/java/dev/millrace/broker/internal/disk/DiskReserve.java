package dev.millrace.broker.internal.disk;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.millrace.broker.internal.journal.Backoff;
import dev.millrace.broker.internal.journal.DiskStatus;
import dev.millrace.broker.internal.journal.JournalThread;
import dev.millrace.broker.internal.thread.Vitals;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/**
 * Keeps disk back for consumers, and for the snapshots that free it. One serves all the journals of
 * a directory, each of which has a {@link DiskAccount}. Any thread may call.
 *
 * <p>The reserve is room for a snapshot of each journal, a quarter more, one block file and a
 * margin. Disk is short while less than that is available, on the file system or under {@code
 * maxdisk}. The <i>headroom</i> is what is available beyond it. A writer measures the file system
 * whenever it has logged a part of the headroom, so no rate of writing outruns the check. A thread
 * of the reserve's own notices what other programs take, and holds the reserve in a {@link
 * ReserveFile}.
 */
public final class DiskReserve implements Closeable {
  private static final long MAX_MARGIN_BYTES = 8 << 20;

  /** Stands for a limit that is not set or not known. Sizes can be added to it. */
  private static final long UNLIMITED_BYTES = Long.MAX_VALUE / 4;

  /** With this much free beyond twice the reserve, only a part of the reserve is held. */
  private static final long AMPLE_BYTES = 4L << 30;

  private static final long AMPLE_FILE_BYTES = 64 << 20;
  private static final long MIN_CHECK_GAP_BYTES = 64 << 10;
  private static final long MAX_CHECK_GAP_BYTES = 1 << 20;
  private static final long CHECK_NANOS = MILLISECONDS.toNanos(1000);
  private static final long SHORTAGE_CHECK_NANOS = MILLISECONDS.toNanos(100);
  private static final long MAX_WAIT_NANOS = MILLISECONDS.toNanos(100);

  private final Disk disk;
  private final Path directory;
  private final long totalBytes;
  private final long spareBytes;
  private final ReserveFile reserveFile;
  private final JournalThread monitor = new JournalThread("space", this::monitorStep);
  private final Backoff growthRetry = new Backoff(100, 60_000);
  private final List<DiskAccount> accounts = new CopyOnWriteArrayList<>();
  private final AtomicLong loggedBytes = new AtomicLong();
  private volatile long nextCheckAtBytes;
  private volatile long headroomBytes = Long.MAX_VALUE;
  private volatile long limitBytes = UNLIMITED_BYTES;
  private volatile long compactionRoomBytes = Long.MAX_VALUE;
  private volatile boolean hasRoomForBlocks = true;
  private volatile @Nullable DiskStatus status;
  private volatile long wantedFileBytes;
  private volatile boolean snapshotIsUrgent;
  private volatile @Nullable String shortage;

  /**
   * Changes nothing until {@link #start} or {@link #makeRoom}. The directory must exist.
   *
   * @param spareBytes what to leave free for the log, so that it seldom draws on the held space
   */
  public DiskReserve(Disk disk, Path directory, long spareBytes) {
    this.spareBytes = spareBytes;
    this.disk = disk;
    this.directory = directory;
    totalBytes = disk.totalBytes(directory);
    reserveFile = new ReserveFile(disk, directory);
  }

  /** Begins to watch the file system, unless that tells nothing of its space. */
  public void start(Vitals vitals) {
    measure();
    if (totalBytes > 0) {
      monitor.start(vitals);
    }
  }

  /** The size of the file system, or 0 if it is not known. */
  public long totalBytes() {
    return totalBytes;
  }

  /**
   * As {@link dev.millrace.broker.internal.journal.Journal#diskShortage}. The text does not change
   * during one shortage.
   */
  public @Nullable String shortage() {
    return shortage;
  }

  /** What was available beyond the reserve when the file system was last measured. */
  public long headroomBytes() {
    return headroomBytes;
  }

  /** As {@link dev.millrace.broker.internal.journal.Journal#diskLimit}. */
  public synchronized void limit(long bytes) {
    long chosenBytes = bytes == 0 ? UNLIMITED_BYTES : Math.min(bytes, UNLIMITED_BYTES);
    if (chosenBytes != limitBytes) {
      limitBytes = chosenBytes;
      shortage = null;
      review();
    }
  }

  /** As {@link dev.millrace.broker.internal.journal.Journal#diskStatus}. */
  public @Nullable DiskStatus status() {
    review();
    return status;
  }

  /** The size of the file system, or {@code maxdisk} if that is less. It is huge if unknown. */
  public long capacityBytes() {
    return totalBytes == 0 ? limitBytes : Math.min(totalBytes, limitBytes);
  }

  /** How many bytes of blocks may be copied now, leaving consumers and snapshots their room. */
  public long compactionRoomBytes() {
    return compactionRoomBytes;
  }

  /**
   * False once further blocks would take the file system's last room for the log and a snapshot.
   */
  public boolean hasRoomForBlocks() {
    return hasRoomForBlocks;
  }

  /** The sum of all that was passed to {@link #logged}. */
  public long loggedBytes() {
    return loggedBytes.get();
  }

  /** Notes a record, which the data already reflects. */
  public void logged(int bytes) {
    if (loggedBytes.addAndGet(bytes) >= nextCheckAtBytes) {
      review();
    }
  }

  /** Frees held space until so much is usable, and says whether any was freed. */
  public boolean makeRoom(long bytes) {
    if (reserveFile.bytes() == 0) {
      return false;
    }
    long lacking = bytes - disk.usableBytes(directory);
    return lacking > 0 && reserveFile.shrink(lacking);
  }

  /** Waits, for a bounded time, while more records would take the room of a snapshot. */
  public void awaitUrgentSnapshot() {
    if (snapshotIsUrgent) {
      long startNanos = System.nanoTime();
      while (snapshotIsUrgent
          && System.nanoTime() - startNanos < MAX_WAIT_NANOS
          && !Thread.currentThread().isInterrupted()) {
        LockSupport.parkNanos(this, MILLISECONDS.toNanos(1));
      }
    }
  }

  /** Counts a journal in, until its account is closed. */
  public DiskAccount open(DiskAccount.Holder holder) {
    DiskAccount account = new DiskAccount(this, holder);
    accounts.add(account);
    return account;
  }

  @Override
  public void close() {
    monitor.stop();
    // Otherwise another program could take what a snapshot has just freed before the next start.
    growthRetry.reset();
    while (headroomBytes < wantedFileBytes && growFile()) {}
  }

  void remove(DiskAccount account) {
    accounts.remove(account);
  }

  /** The disk for a journal's files, which draws on this reserve. */
  public Disk disk() {
    return totalBytes == 0 ? disk : new ReservedDisk(disk, this);
  }

  /** Whether so little is left that it must go to the log, and not to a snapshot. */
  boolean isNearlySpent() {
    return totalBytes > 0 && reserveFile.bytes() + disk.usableBytes(directory) < marginBytes() / 4;
  }

  private long marginBytes() {
    return Math.min(MAX_MARGIN_BYTES, capacityBytes() / 4);
  }

  /** Measures again, and wakes the monitor if the reserve file should grow. */
  public void review() {
    measure();
    if (mayGrowFile()) {
      monitor.wake();
    }
  }

  private synchronized void measure() {
    SpaceTally tally = new SpaceTally(accounts, marginBytes());
    long reserveBytes = tally.reserveBytes();
    // A draft already has a part of the room that is kept for it.
    long onDiskBytes = freeBytes() + tally.draftBytes - tally.unwrittenBytes;
    long underLimitBytes = limitBytes - tally.storedBytes;
    long availableBytes = Math.min(onDiskBytes, underLimitBytes);
    long headroom = availableBytes - reserveBytes;
    if (shortage == null && headroom < 0) {
      shortage = explain(underLimitBytes < onDiskBytes, availableBytes, reserveBytes);
    } else if (!tally.snapshotRuns && headroom >= marginBytes() / 4 + reserveBytes / 32) {
      // A shortage ends only with room to spare, or it would begin and end with every job.
      shortage = null;
    }
    headroomBytes = headroom;
    status =
        capacityBytes() == UNLIMITED_BYTES
            ? null
            : new DiskStatus(tally.storedBytes, tally.storedBytes + availableBytes, reserveBytes);
    // A directory that is past its limit can get back under it only by compacting.
    compactionRoomBytes =
        tally.compactionBytes + Math.min(onDiskBytes - reserveBytes, Math.max(0, headroom));
    hasRoomForBlocks = onDiskBytes > tally.snapshotBytes + tally.consumerBytes / 4;
    snapshotIsUrgent =
        headroom < -tally.consumerBytes / 2
            && accounts.stream().anyMatch(DiskAccount::isSnapshotImminent);
    nextCheckAtBytes =
        loggedBytes.get()
            + Math.max(MIN_CHECK_GAP_BYTES, Math.min(MAX_CHECK_GAP_BYTES, headroom / 4));
    sizeFile(reserveBytes, onDiskBytes - reserveBytes, underLimitBytes - tally.draftBytes);
    accounts.stream().filter(DiskAccount::wantsSnapshot).forEach(a -> a.holder.snapshotWanted());
  }

  /** What the file system has left, with what the reserve file holds. */
  public long freeBytes() {
    return totalBytes == 0 ? UNLIMITED_BYTES : reserveFile.bytes() + disk.usableBytes(directory);
  }

  private void sizeFile(long reserveBytes, long beyondReserveBytes, long underLimitBytes) {
    // The file counts against maxdisk too. The margin is left for what is written until the next
    // measurement, and for the zeros ahead of the log.
    long mostBytes = Math.max(0, underLimitBytes - marginBytes());
    boolean isAmple = beyondReserveBytes > AMPLE_BYTES + reserveBytes;
    wantedFileBytes =
        Math.min(mostBytes, isAmple ? Math.min(reserveBytes, AMPLE_FILE_BYTES) : reserveBytes);
    if (reserveFile.bytes() > mostBytes) {
      reserveFile.shrink(reserveFile.bytes() - mostBytes + ReserveFile.STEP_BYTES);
    }
  }

  private String explain(boolean isAtLimit, long availableBytes, long reserveBytes) {
    return String.format(
        Locale.ROOT,
        "%s %.1f MB, and %.1f MB are kept for consumers and a snapshot. Work off or delete data,"
            + " or %s.",
        isAtLimit
            ? "The room under maxdisk (" + (limitBytes >> 20) + " MB) is down to"
            : "The data directory's disk is down to",
        Math.max(0, availableBytes) / 1048576.0,
        reserveBytes / 1048576.0,
        isAtLimit ? "raise maxdisk" : "free or add disk space");
  }

  private boolean mayGrowFile() {
    return totalBytes > 0
        && wantedFileBytes - reserveFile.bytes() >= ReserveFile.STEP_BYTES
        && disk.usableBytes(directory) > spareBytes + ReserveFile.STEP_BYTES;
  }

  private boolean growFile() {
    if (!mayGrowFile() || growthRetry.remainingNanos() > 0) {
      return false;
    }
    try {
      reserveFile.grow();
      growthRetry.reset();
      return true;
    } catch (IOException e) {
      LoggerFactory.getLogger(DiskReserve.class).debug("Cannot hold disk space in reserve", e);
      growthRetry.failed();
      return false;
    }
  }

  private long monitorStep() {
    try {
      measure();
      if (growFile()) {
        return 0;
      }
      if (reserveFile.bytes() > 2 * wantedFileBytes) {
        reserveFile.shrink(reserveFile.bytes() - wantedFileBytes);
      }
    } catch (RuntimeException | OutOfMemoryError e) {
      LoggerFactory.getLogger(DiskReserve.class).warn("Cannot check the disk's space", e);
    }
    return shortage == null ? CHECK_NANOS : SHORTAGE_CHECK_NANOS;
  }
}
