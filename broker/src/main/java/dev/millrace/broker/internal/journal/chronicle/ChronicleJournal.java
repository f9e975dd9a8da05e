package dev.millrace.broker.internal.journal.chronicle;

import dev.millrace.broker.internal.disk.DirectoryLock;
import dev.millrace.broker.internal.disk.Disk;
import dev.millrace.broker.internal.disk.DiskReserve;
import dev.millrace.broker.internal.disk.LocalDisk;
import dev.millrace.broker.internal.disk.blocks.BlockFiles;
import dev.millrace.broker.internal.journal.DiskStatus;
import dev.millrace.broker.internal.journal.Durability;
import dev.millrace.broker.internal.journal.Journal;
import dev.millrace.broker.internal.journal.JournalStatus;
import dev.millrace.broker.internal.journal.JournalThread;
import dev.millrace.broker.internal.journal.JournaledState;
import dev.millrace.broker.internal.journal.SyncPolicy;
import dev.millrace.broker.internal.thread.Vitals;
import dev.millrace.broker.journal.JournalException;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.util.Objects;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.LockSupport;
import java.util.concurrent.locks.ReentrantLock;
import org.jspecify.annotations.Nullable;

/**
 * A journal in a local directory, written through Chronicle Queue. docs/storage.md gives its format
 * and guarantees.
 *
 * <p>An append copies into mapped memory. A force covers all that was appended since the last, so
 * under load many commits share one. It begins as soon as somebody waits for a record: on the
 * waiter's own thread if forces are quick, and otherwise on the sync thread. That thread also runs
 * the {@link JournalRecovery} after a failure, when there is nothing to force.
 */
public final class ChronicleJournal implements Journal {
  private static final long SEGMENT_BYTES = ChronicleSegment.MAPPING_BYTES - (1 << 20);
  private static final int BACKLOG_SEGMENTS = 4;
  private static final long CAPACITY_WAIT_NANOS = TimeUnit.MILLISECONDS.toNanos(100);
  private static final long CAPACITY_POLL_NANOS = TimeUnit.MILLISECONDS.toNanos(1);

  /**
   * Beside a longer or larger force, waking a thread costs little, and work can go on meanwhile.
   */
  private static final long QUICK_FORCE_NANOS = TimeUnit.MILLISECONDS.toNanos(1);

  private static final long QUICK_FORCE_BYTES = 256 << 10;

  /** Under {@code always}, the records that nobody waits for are forced this often. */
  private static final long UNAWAITED_NANOS = TimeUnit.MILLISECONDS.toNanos(10);

  private static final long EVERYSEC_NANOS = TimeUnit.SECONDS.toNanos(1);

  private final Path directory;
  private final Disk disk;
  private final long segmentBytes;
  private final long backlogLimitBytes;
  private final JournalThread syncer = new JournalThread("sync", this::syncStep);
  private final Positions positions = new Positions(syncer::wake);
  private final LogHead head;
  private final JournalSnapshotter snapshots;
  private final AtomicBoolean policyChanged = new AtomicBoolean();
  private volatile long diskLimitBytes;
  private volatile boolean syncerIdle;

  /** Held to force, and to replace the log, so that no force confirms a record of another log. */
  private final ReentrantLock forcing = new ReentrantLock();

  // Guarded by forcing.
  private long forcedAtNanos = System.nanoTime();
  private long usualForceNanos;

  private volatile @Nullable DiskReserve reserve;
  private @Nullable DirectoryLock lock;
  private @Nullable BlockFiles blocks;
  private @Nullable JournalRecovery recovery;
  private boolean used;

  /** Touches nothing until {@link #open}. */
  public ChronicleJournal(Path directory, SyncPolicy policy) {
    this(directory, policy, new LocalDisk(), SEGMENT_BYTES);
  }

  ChronicleJournal(Path directory, SyncPolicy policy, Disk disk, long segmentBytes) {
    this.directory = directory.toAbsolutePath();
    this.disk = disk;
    this.segmentBytes = segmentBytes;
    backlogLimitBytes = BACKLOG_SEGMENTS * segmentBytes;
    head = new LogHead(positions, policy, syncer::wake);
    snapshots = new JournalSnapshotter(positions, head);
  }

  @Override
  public synchronized void open(JournaledState state) {
    if (used) {
      throw new IllegalStateException("A journal can be opened only once");
    }
    used = true;
    ChronicleRuntime.prepare();
    // An interrupt would make Chronicle's file locks fail.
    boolean interrupted = Thread.interrupted();
    boolean opened = false;
    try {
      Path root = JournalFiles.in(directory, disk).root();
      lock = new DirectoryLock(root);
      DiskReserve space = new DiskReserve(disk, root, ChronicleSegment.INITIAL_RESERVE_BYTES);
      reserve = space;
      space.limit(diskLimitBytes);
      JournalFiles files = new JournalFiles(space.disk(), root);
      blocks = new BlockFiles(space, root, state.vitals(), Runtime.getRuntime().maxMemory());
      state.useBlocks(blocks);
      recovery =
          new JournalRecovery(files, blocks, state, positions, head, snapshots, segmentBytes);
      recovery.open();
      startSyncer(state.vitals());
      snapshots.start(files, blocks, state, space);
      space.start(state.vitals());
      opened = true;
    } catch (IOException e) {
      throw unusable(e);
    } catch (UncheckedIOException e) {
      throw unusable(Objects.requireNonNull(e.getCause()));
    } finally {
      if (!opened) {
        close();
      }
      if (interrupted) {
        Thread.currentThread().interrupt();
      }
    }
  }

  /** Nothing becomes durable without this thread, so its death must release those who wait. */
  private void startSyncer(Vitals ofBroker) {
    Vitals own = new Vitals();
    own.onFailure(
        cause -> {
          ofBroker.fail(cause);
          positions.fail();
          positions.runSignals();
        });
    syncer.start(own);
  }

  private JournalException unusable(IOException cause) {
    return new JournalException("Cannot use the data directory " + directory + ": " + cause, cause);
  }

  @Override
  public boolean keepsRecords() {
    return true;
  }

  @Override
  public long append(byte[] record, int length) {
    long position = head.append(record, length);
    SegmentLog log = head.log();
    if (log != null) {
      if (syncerIdle || isForceUrgent(log)) {
        syncer.wake();
      }
      snapshots.logGrew(log);
      Objects.requireNonNull(reserve).logged(length);
    }
    return position;
  }

  @Override
  public long readBarrier() {
    return positions.last();
  }

  @Override
  public Durability durability(long position) {
    return positions.durability(position);
  }

  @Override
  public void whenSettled(long position, Runnable signal) {
    positions.whenSettled(position, signal);
  }

  @Override
  public void forceIfQuick() {
    if (head.policy() == SyncPolicy.ALWAYS && forcing.tryLock()) {
      try {
        SegmentLog log = head.log();
        long bytes = log == null || positions.isDown() ? 0 : log.unforcedBytes();
        if (log != null
            && bytes > 0
            && bytes <= QUICK_FORCE_BYTES
            && usualForceNanos < QUICK_FORCE_NANOS) {
          force(log);
        }
      } finally {
        forcing.unlock();
      }
    }
  }

  @Override
  public @Nullable String writeRefusal() {
    return head.writeRefusal();
  }

  @Override
  public @Nullable String diskShortage() {
    DiskReserve space = reserve;
    return space == null ? null : space.shortage();
  }

  @Override
  public void diskLimit(long bytes) {
    diskLimitBytes = bytes;
    DiskReserve space = reserve;
    if (space != null) {
      space.limit(bytes);
    }
  }

  @Override
  public @Nullable DiskStatus diskStatus() {
    DiskReserve space = reserve;
    return space == null ? null : space.status();
  }

  @Override
  public void awaitCapacity() {
    DiskReserve space = reserve;
    if (space != null) {
      space.awaitUrgentSnapshot();
    }
    if (!isBacklogFull()) {
      return;
    }
    long start = System.nanoTime();
    while (isBacklogFull()
        && System.nanoTime() - start < CAPACITY_WAIT_NANOS
        && !Thread.currentThread().isInterrupted()) {
      LockSupport.parkNanos(this, CAPACITY_POLL_NANOS);
    }
  }

  @Override
  public void reset(Throwable cause) {
    head.reset(cause);
  }

  private boolean isBacklogFull() {
    SegmentLog log = head.log();
    return log != null && log.unforcedBytes() >= backlogLimitBytes;
  }

  @Override
  public void syncPolicy(SyncPolicy policy) {
    head.policy(policy);
    // This causes one force, which settles what the old policy left pending.
    policyChanged.set(true);
    syncer.wake();
  }

  @Override
  public void snapshotThreshold(long minimumBytes, int growthPercent) {
    snapshots.threshold(minimumBytes, growthPercent);
  }

  @Override
  public boolean startSnapshot() {
    return snapshots.request();
  }

  @Override
  public void afterEachSnapshot(Runnable action) {
    snapshots.afterEach(action);
  }

  @Override
  public void forceNextRecord() {
    head.forceNextRecord();
  }

  @Override
  public JournalStatus status() {
    return snapshots.status();
  }

  private boolean isForceUrgent(SegmentLog log) {
    SyncPolicy policy = head.policy();
    return (policy == SyncPolicy.ALWAYS && positions.isAwaited())
        || head.awaitsForce()
        || log.unforcedBytes() >= backlogLimitBytes / 2
        || (policy == SyncPolicy.NO && log.hasUnforcedFinishedSegment());
  }

  private long syncStep() {
    forcing.lock();
    try {
      return forceIfDue();
    } finally {
      forcing.unlock();
    }
  }

  /** Returns how long to sleep. */
  private long forceIfDue() {
    SegmentLog log = head.log();
    if (log == null || positions.isDown()) {
      return Objects.requireNonNull(recovery).attempt();
    }
    if (!policyChanged.getAndSet(false)) {
      // The flag is set before the check, so that an append either is seen or wakes this thread.
      syncerIdle = true;
      if (log.unforcedBytes() == 0) {
        return JournalThread.UNTIL_WOKEN;
      }
      syncerIdle = false;
      if (!isForceUrgent(log)) {
        if (head.policy() == SyncPolicy.NO) {
          return JournalThread.UNTIL_WOKEN;
        }
        long periodNanos = head.policy() == SyncPolicy.ALWAYS ? UNAWAITED_NANOS : EVERYSEC_NANOS;
        long dueInNanos = periodNanos - (System.nanoTime() - forcedAtNanos);
        if (dueInNanos > 0) {
          return dueInNanos;
        }
      }
    }
    force(log);
    return 0;
  }

  private void force(SegmentLog log) {
    forcedAtNanos = System.nanoTime();
    head.force(log);
    // One stall does not make a slow disk.
    long nanos = Math.min(System.nanoTime() - forcedAtNanos, 4 * QUICK_FORCE_NANOS);
    usualForceNanos += (nanos - usualForceNanos) / 16;
  }

  /**
   * {@inheritDoc}
   *
   * @throws JournalException if acknowledged records cannot be forced. All is released even so.
   */
  @Override
  public synchronized void close() {
    used = true;
    snapshots.stop();
    syncer.stop();
    forcing.lock();
    try {
      if (recovery != null) {
        recovery.finish();
      }
    } catch (IOException e) {
      throw new JournalException("The journal in " + directory + " did not close cleanly: " + e, e);
    } finally {
      Cleanup.close(recovery);
      Cleanup.close(blocks);
      Cleanup.close(reserve);
      Cleanup.close(lock);
      recovery = null;
      lock = null;
      head.markClosed();
      forcing.unlock();
      positions.runSignals();
    }
  }
}
