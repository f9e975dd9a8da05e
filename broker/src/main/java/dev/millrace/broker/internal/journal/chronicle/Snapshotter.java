package dev.millrace.broker.internal.journal.chronicle;

import dev.millrace.broker.internal.journal.Durability;
import dev.millrace.broker.internal.journal.JournalStatus;
import dev.millrace.broker.internal.journal.JournaledState;
import dev.millrace.broker.internal.journal.StateImage;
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
 * Decides when to take snapshots, and takes them on a thread of its own.
 *
 * <p>A snapshot is cut at a segment boundary, written as a draft, and renamed only when it is
 * forced and the records that it stands for have not been lost. Only then is anything deleted.
 */
final class Snapshotter {
  private static final Logger LOG = LoggerFactory.getLogger(ChronicleJournal.class);

  private final Worker worker = new Worker("snapshot", this::step);
  private final Backoff retry = new Backoff(1000, 60_000);
  private final Positions positions;
  private final LogHead head;

  /** Held for the whole of a snapshot, and so before the engine. */
  private final Object taking = new Object();

  private final AtomicBoolean running = new AtomicBoolean();
  private volatile @Nullable Source source;
  private volatile long minimumBytes = 64 << 20;
  private volatile int growthPercent = 100;
  private volatile long snapshotBytes;
  private volatile long logBytesBeforeSnapshot;
  private volatile long lastSnapshotMillis;
  private volatile boolean lastFailed;
  private volatile boolean stopping;
  private volatile Runnable afterEach = () -> {};
  private final AtomicLong count = new AtomicLong();

  private record Source(JournalFiles files, JournaledState state, DiskAccount account) {}

  Snapshotter(Positions positions, LogHead head) {
    this.positions = positions;
    this.head = head;
  }

  void start(JournalFiles files, JournaledState state, DiskReserve reserve) {
    DiskAccount.Holder holder =
        new DiskAccount.Holder() {
          @Override
          public long dataBytes() {
            return state.dataBytes();
          }

          @Override
          public JournalStatus status() {
            return Snapshotter.this.status();
          }

          @Override
          public void snapshotWanted() {
            worker.wake();
          }
        };
    source = new Source(files, state, reserve.open(holder));
    worker.start(state.vitals());
  }

  /** Takes the figures of a log that is about to begin. */
  void restartFrom(Replay replay) {
    snapshotBytes = replay.snapshotBytes();
    logBytesBeforeSnapshot = 0;
    if (lastSnapshotMillis == 0) {
      lastSnapshotMillis =
          replay.snapshotMillis() != 0 ? replay.snapshotMillis() : System.currentTimeMillis();
    }
  }

  void threshold(long minimumBytes, int growthPercent) {
    this.minimumBytes = minimumBytes;
    this.growthPercent = growthPercent;
    worker.wake();
  }

  void afterEach(Runnable action) {
    afterEach = action;
  }

  boolean isAutomatic() {
    return growthPercent > 0;
  }

  boolean request() {
    boolean accepted = running.compareAndSet(false, true);
    worker.wake();
    return accepted;
  }

  /** The appender calls this after each record. */
  void logGrew(SegmentLog log) {
    if (isDue(log) && !lastFailed) {
      worker.wake();
    }
  }

  private boolean isDue(SegmentLog log) {
    long logBytes = log.bytes() - logBytesBeforeSnapshot;
    return logBytes > minimumBytes
        && isAutomatic()
        && logBytes * 100.0 > (double) snapshotBytes * growthPercent;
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
        lastFailed);
  }

  /** After a failure, waits until a snapshot in progress has given up. Do not hold the engine. */
  void awaitAbandoned() {
    synchronized (taking) {
      worker.wake();
    }
  }

  /** Abandons a snapshot in progress, unless it is so small that it is as good as done. */
  void stop() {
    stopping = true;
    worker.stop();
    running.set(false);
  }

  private long step() {
    synchronized (taking) {
      SegmentLog log = head.log();
      Source from = Objects.requireNonNull(source);
      if (!running.get()) {
        boolean wanted =
            lastFailed || (log != null && (isDue(log) || from.account.wantsSnapshot()));
        if (!wanted) {
          return Worker.UNTIL_WOKEN;
        }
        long retryNanos = retry.remainingNanos();
        if (retryNanos > 0 && !from.account.wantsEarlyRetry()) {
          return retryNanos;
        }
        running.set(true);
      }
      try {
        from.account.beginSnapshot();
        if (log == null || positions.isDown()) {
          throw new CancellationException();
        }
        take(log, from);
        lastFailed = false;
        retry.reset();
        return 0;
      } catch (IOException | RuntimeException | Error e) {
        if (!(e instanceof CancellationException)) {
          LOG.warn("A snapshot failed. Nothing is lost, and it will be retried: {}", e.toString());
        }
        lastFailed = true;
        return retry.failed();
      } finally {
        from.account.endSnapshot(!lastFailed);
        running.set(false);
        afterEach.run();
      }
    }
  }

  private void take(SegmentLog log, Source from) throws IOException {
    JournalFiles files = from.files;
    Freeze freeze = new Freeze();
    long size;
    try {
      try (Disk.OpenFile draft = files.disk().open(files.draft())) {
        draft.resize(0);
        try (StateImage image = freeze.imageOf(from.state, log)) {
          size =
              new SnapshotWriter(draft, bytes -> beforeWrite(from.account, bytes))
                  .write(image, freeze.cut().sequence());
        }
        draft.force();
      }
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
  private final class Freeze {
    private SegmentLog.@Nullable Cut cut;
    private long position;

    StateImage imageOf(JournaledState state, SegmentLog log) throws IOException {
      try {
        while (!positions.isDown()) {
          log.holdSpare();
          StateImage image =
              state.freeze(
                  () -> {
                    cut = head.cut();
                    position = positions.last();
                  });
          if (cut != null) {
            return image;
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
  }
}
