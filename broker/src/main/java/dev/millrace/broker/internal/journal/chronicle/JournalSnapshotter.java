package dev.millrace.broker.internal.journal.chronicle;

import dev.millrace.broker.internal.disk.BlockUsage;
import dev.millrace.broker.internal.disk.Disk;
import dev.millrace.broker.internal.disk.DiskAccount;
import dev.millrace.broker.internal.disk.DiskReserve;
import dev.millrace.broker.internal.disk.SnapshotTrigger;
import dev.millrace.broker.internal.disk.SnapshotWriter;
import dev.millrace.broker.internal.disk.blocks.BlockCensus;
import dev.millrace.broker.internal.disk.blocks.BlockFiles;
import dev.millrace.broker.internal.journal.Durability;
import dev.millrace.broker.internal.journal.JournalStatus;
import dev.millrace.broker.internal.journal.JournalThread;
import dev.millrace.broker.internal.journal.JournaledState;
import dev.millrace.broker.internal.journal.StateImage;
import java.io.Closeable;
import java.io.IOException;
import java.util.Objects;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Takes a single broker's snapshots on a thread of its own, when the {@link SnapshotTrigger} or a
 * command asks.
 *
 * <p>Each snapshot begins a new segment. It is written as a draft, and renamed only when it is
 * forced and the records that it stands for have not been lost. Only then is anything deleted.
 */
final class JournalSnapshotter {
  private static final Logger LOG = LoggerFactory.getLogger(ChronicleJournal.class);

  private final JournalThread thread = new JournalThread("snapshot", this::step);
  private final SnapshotTrigger trigger = new SnapshotTrigger();
  private final Positions positions;
  private final LogHead head;

  /** Is held for the whole of a snapshot, so it must be taken before the engine's lock. */
  private final Object taking = new Object();

  private final AtomicBoolean running = new AtomicBoolean();
  private volatile @Nullable Source source;

  private volatile long snapshotBytes;
  private volatile long logBytesBeforeSnapshot;
  private volatile long lastSnapshotMillis;

  private volatile boolean stopping;
  private volatile Runnable afterEach = () -> {};
  private final AtomicLong count = new AtomicLong();

  private record Source(
      JournalFiles files, BlockFiles blocks, JournaledState state, DiskAccount account) {}

  JournalSnapshotter(Positions positions, LogHead head) {
    this.positions = positions;
    this.head = head;
  }

  void start(JournalFiles files, BlockFiles blocks, JournaledState state, DiskReserve reserve) {
    DiskAccount.Holder holder =
        new DiskAccount.Holder() {
          @Override
          public long dataBytes() {
            return state.dataBytes();
          }

          @Override
          public JournalStatus status() {
            return JournalSnapshotter.this.status();
          }

          @Override
          public boolean hasUnusedBlocks() {
            return blocks.wantsSnapshot(state.blockBytes(), snapshotBytes);
          }

          @Override
          public BlockUsage blocks() {
            return blocks.usage(state.blockBytes());
          }

          @Override
          public void snapshotWanted() {
            thread.wake();
          }
        };
    source = new Source(files, blocks, state, reserve.open(holder));
    thread.start(state.vitals());
  }

  /** Resets the sizes and times to those of a replay, after which a new log begins. */
  void restartFrom(Replay replay) {
    snapshotBytes = replay.snapshotBytes();
    logBytesBeforeSnapshot = 0;
    if (lastSnapshotMillis == 0) {
      lastSnapshotMillis =
          replay.snapshotMillis() != 0 ? replay.snapshotMillis() : System.currentTimeMillis();
    }
  }

  void threshold(long minimumBytes, int growthPercent) {
    trigger.threshold(minimumBytes, growthPercent);
    thread.wake();
  }

  void afterEach(Runnable action) {
    afterEach = action;
  }

  boolean isAutomatic() {
    return trigger.isAutomatic();
  }

  boolean request() {
    boolean accepted = running.compareAndSet(false, true);
    thread.wake();
    return accepted;
  }

  /** The appender calls this after each record. */
  void logGrew(SegmentLog log) {
    Source from = source;
    if (from != null
        && trigger.isWorthTaking(log.bytes() - logBytesBeforeSnapshot, snapshotBytes, from.account)
        && !trigger.lastFailed()) {
      thread.wake();
    }
  }

  JournalStatus status() {
    SegmentLog log = head.log();
    boolean isRunning = running.get();
    return new JournalStatus(
        snapshotBytes,
        log == null ? 0 : Math.max(0, log.bytes() - logBytesBeforeSnapshot),
        log == null ? 0 : log.unforcedBytes(),
        count.get(),
        lastSnapshotMillis,
        isRunning,
        trigger.lastFailed());
  }

  /** After a failure, waits until a snapshot in progress has given up. Do not hold the engine. */
  void awaitAbandoned() {
    synchronized (taking) {
      thread.wake();
    }
  }

  /** Abandons a snapshot in progress, unless only its last write remains. */
  void stop() {
    stopping = true;
    thread.stop();
    running.set(false);
  }

  private long step() {
    synchronized (taking) {
      SegmentLog log = head.log();
      Source from = Objects.requireNonNull(source);
      if (!running.get()) {
        // Without a log, only a retry is attempted. It fails, and keeps the retries going.
        long waitNanos =
            log == null && !trigger.lastFailed()
                ? SnapshotTrigger.NOT_DUE
                : trigger.nanosUntilDue(from.account);
        if (waitNanos > 0) {
          return waitNanos == SnapshotTrigger.NOT_DUE ? JournalThread.UNTIL_WOKEN : waitNanos;
        }
        running.set(true);
      }
      boolean taken = false;
      try {
        from.account.beginSnapshot();
        if (log == null || positions.isDown()) {
          throw new CancellationException();
        }
        take(log, from);
        taken = true;
      } catch (IOException | RuntimeException | Error e) {
        if (!(e instanceof CancellationException)) {
          LOG.warn("A snapshot failed. Nothing is lost, and it will be retried: {}", e.toString());
        }

      } finally {
        trigger.attemptEnded(taken);
        from.account.endSnapshot(taken);
        running.set(false);
        afterEach.run();
      }
      return 0;
    }
  }

  private void take(SegmentLog log, Source from) throws IOException {
    JournalFiles files = from.files;
    Freeze freeze = new Freeze(from);
    long size;
    try (freeze) {
      try (Disk.OpenFile draft = files.disk().open(files.draft())) {
        draft.resize(0);
        try (StateImage image = freeze.imageOf(log)) {
          size =
              new SnapshotWriter(draft, bytes -> beforeWrite(from.account, bytes))
                  .write(image, freeze.cut().sequence());
        }
        draft.force();
      }
      freeze.census().force();
      awaitDurable(freeze.position);
      files.publishDraft(files.snapshot(freeze.cut().segment()));
    } finally {
      Cleanup.close(() -> files.disk().delete(files.draft()));
    }
    snapshotBytes = size;
    logBytesBeforeSnapshot = freeze.cut().bytes();
    lastSnapshotMillis = System.currentTimeMillis();
    log.closeBefore(freeze.cut().segment());
    Cleanup.close(() -> files.deleteBefore(freeze.cut().segment()));
    freeze.census().commit();
    count.incrementAndGet();
  }

  private void beforeWrite(DiskAccount account, int bytes) throws IOException {
    if (stopping || positions.isDown()) {
      throw new CancellationException();
    }
    account.drafting(bytes);
  }

  private void awaitDurable(long position) {
    CompletableFuture<Boolean> settled = new CompletableFuture<>();
    positions.whenSettled(position, () -> settled.complete(true));
    settled.join();
    if (positions.durability(position) == Durability.LOST) {
      throw new CancellationException();
    }
  }

  /** Where the log stood when the state was frozen. */
  private final class Freeze implements Closeable {
    private final Source from;
    private @Nullable BlockCensus census;
    private SegmentLog.@Nullable Cut cut;
    private long position;

    Freeze(Source from) {
      this.from = from;
    }

    StateImage imageOf(SegmentLog log) throws IOException {
      try {
        while (!positions.isDown()) {
          log.holdSpare();
          StateImage image =
              from.state.freeze(
                  () -> {
                    cut = head.cut();
                    position = positions.last();
                    census = from.blocks.beginSnapshot(from.state.blockBytes());
                  });
          if (cut != null) {
            return image.namingBlocks(census());
          }
          image.close();
        }
        throw new CancellationException();
      } finally {
        log.releaseSpare();
      }
    }

    SegmentLog.Cut cut() {
      return Objects.requireNonNull(cut);
    }

    BlockCensus census() {
      return Objects.requireNonNull(census);
    }

    @Override
    public void close() {
      Cleanup.close(census);
    }
  }
}
