package dev.millrace.cluster.replication;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.SECONDS;

import dev.millrace.broker.internal.disk.BlockUsage;
import dev.millrace.broker.internal.disk.DiskAccount;
import dev.millrace.broker.internal.disk.SnapshotTrigger;
import dev.millrace.broker.internal.journal.JournalStatus;
import dev.millrace.broker.internal.journal.JournaledState;
import dev.millrace.broker.internal.journal.StateImage;
import dev.millrace.cluster.disk.NodeDisk;
import dev.millrace.cluster.thread.RaftThreads;
import java.io.IOException;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/**
 * Takes one replica's snapshots in the background, when the {@link SnapshotTrigger} or a command
 * asks. Ratis's own trigger is not used, because Ratis applies no entries while it waits for a
 * snapshot.
 */
final class ReplicaSnapshotter {
  private static final long PURGE_TIMEOUT_SECONDS = 5;

  /** The parts that exist once the journal is open. */
  private record Source(
      JournaledState stored,
      ReplicaState replica,
      SnapshotFiles files,
      LogRetention log,
      NodeDisk disk) {}

  private final SnapshotTrigger trigger = new SnapshotTrigger();
  private volatile @Nullable DiskAccount account;
  private volatile boolean closed;
  private volatile Runnable afterEach = () -> {};

  // Guarded by this.
  private @Nullable Source source;
  private @Nullable Thread thread;
  private boolean running;

  private long coveredBytes;
  private long count;
  private long lastMillis = System.currentTimeMillis();

  /** Opens an account in the node's reserve, which {@link #close} closes. */
  void open(
      JournaledState stored,
      ReplicaState replica,
      SnapshotFiles files,
      LogRetention log,
      NodeDisk disk,
      Runnable onWanted) {
    synchronized (this) {
      source = new Source(stored, replica, files, log, disk);
    }
    account =
        disk.reserve.open(
            new DiskAccount.Holder() {
              @Override
              public long dataBytes() {
                return stored.dataBytes();
              }

              @Override
              public JournalStatus status() {
                return ReplicaSnapshotter.this.status(0);
              }

              @Override
              public long unwrittenBytes() {
                LeaderEpoch epoch = replica.leading();
                return epoch == null ? 0 : epoch.uncommittedBytes();
              }

              /** The segment that a snapshot cannot free, and its copy at a start. */
              @Override
              public long slackBytes() {
                return 2 * disk.segmentBytes();
              }

              @Override
              public boolean hasUnusedBlocks() {
                return files.blocks.wantsSnapshot(stored.blockBytes(), files.latestBytes());
              }

              @Override
              public BlockUsage blocks() {
                return files.blocks.usage(stored.blockBytes());
              }

              @Override
              public long otherBytes() {
                return log.keptBytes() + files.listBytes();
              }

              @Override
              public void snapshotWanted() {
                onWanted.run();
              }
            });
  }

  void threshold(long minimumBytes, int growthPercent) {
    trigger.threshold(minimumBytes, growthPercent);
  }

  void afterEach(Runnable action) {
    afterEach = action;
  }

  synchronized void startIfDue() {
    if (trigger.nanosUntilDue(account()) == 0) {
      start();
    }
  }

  synchronized boolean start() {
    Source from = source;
    if (running || closed || from == null || account == null) {
      return false;
    }
    running = true;
    Thread previous = thread;
    thread = RaftThreads.daemon("snapshot", () -> run(from, previous));
    thread.start();
    return true;
  }

  /** Whether a follower is being sent a snapshot. */
  synchronized boolean isSending() {
    return source != null && !source.files.indexesBeingSent().isEmpty();
  }

  synchronized JournalStatus status(long unsyncedBytes) {
    return new JournalStatus(
        source == null ? 0 : source.files.latestBytes(),
        source == null ? 0 : source.replica.appliedBytes() - coveredBytes,
        unsyncedBytes,
        count,
        lastMillis,
        running,
        trigger.lastFailed());
  }

  /** Abandons a snapshot under way. The epoch, if any, must have ended. */
  void close() {
    Thread last;
    synchronized (this) {
      closed = true;
      last = thread;
    }
    RaftThreads.join(last);
    account().close();
  }

  private DiskAccount account() {
    return requireNonNull(account);
  }

  private void run(Source from, @Nullable Thread previous) {
    RaftThreads.join(previous);
    long bytesBefore = from.replica.appliedBytes();
    account().beginSnapshot();
    boolean taken = false;
    try {
      take(from);
      taken = true;
    } catch (IOException | RuntimeException | OutOfMemoryError e) {
      if (!closed) {
        LoggerFactory.getLogger(ReplicaSnapshotter.class)
            .warn("A snapshot failed: {}", e.toString());
      }
    } finally {

      noteOutcome(taken, bytesBefore);
      account().endSnapshot(taken);
      synchronized (this) {
        running = false;
      }
    }
    afterEach.run();
  }

  private void take(Source from) throws IOException {
    Freeze freeze = new Freeze(from);
    StateImage image = from.stored.freeze(freeze);
    try (SnapshotDraft draft = requireNonNull(freeze.draft)) {
      try (image) {
        // A leader's image holds effects that are not yet committed, so this waits for their
        // commit.
        LogCursor.Point point = requireNonNull(freeze.point).join();
        if (!from.files.gainsBy(point.entry())) {
          return;
        }
        from.disk.beforeWrite(0);
        draft.write(image, point, bytes -> beforeWrite(from, bytes));
      }
      from.replica.publish(draft);
    }
    // The log's space counts as free once this method returns, so it waits for the purge. The wait
    // is bounded, because a log that has failed never answers.
    from.log
        .purge()
        .handle((index, failure) -> true)
        .completeOnTimeout(true, PURGE_TIMEOUT_SECONDS, SECONDS)
        .join();
  }

  /** What is noted while the engine is held for the image. */
  private static final class Freeze implements Runnable {
    private final Source from;
    @Nullable CompletableFuture<LogCursor.Point> point;
    @Nullable SnapshotDraft draft;

    Freeze(Source from) {
      this.from = from;
    }

    @Override
    public void run() {
      point = from.replica.mark();
      draft = from.files.beginDraft(from.stored.blockBytes());
    }
  }

  private void beforeWrite(Source from, int bytes) throws IOException {
    if (closed) {
      throw new CancellationException("this replica is closing");
    }
    account().drafting(bytes);
    from.disk.beforeWrite(bytes);
  }

  private synchronized void noteOutcome(boolean taken, long bytesBefore) {
    trigger.attemptEnded(taken);
    if (taken) {
      coveredBytes = bytesBefore;
      count++;
      lastMillis = System.currentTimeMillis();
    }
  }
}
