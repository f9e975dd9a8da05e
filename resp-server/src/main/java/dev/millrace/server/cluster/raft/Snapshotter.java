package dev.millrace.server.cluster.raft;

import static java.util.concurrent.TimeUnit.SECONDS;

import dev.millrace.broker.journal.JournalStatus;
import dev.millrace.broker.journal.JournaledState;
import dev.millrace.broker.journal.StateImage;
import java.io.IOException;
import java.util.concurrent.CompletableFuture;
import org.apache.ratis.io.MD5Hash;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/**
 * Takes one replica's snapshots, in the background. If Ratis asked for them, it would apply nothing
 * meanwhile.
 */
final class Snapshotter {
  private static final long RETRY_NANOS = SECONDS.toNanos(10);

  /** The parts that exist once the journal is open. */
  record Source(JournaledState stored, ReplicaState replica, SnapshotFiles files) {}

  private volatile boolean closed;
  private volatile Runnable afterEach = () -> {};

  // Guarded by this.
  private @Nullable Source source;
  private @Nullable Thread thread;
  private boolean running;
  private boolean failed;
  private long retryNanos;
  private long minimumBytes = Long.MAX_VALUE;
  private int growthPercent;
  private long coveredBytes;
  private long count;
  private long lastMillis = System.currentTimeMillis();

  synchronized void open(Source source) {
    this.source = source;
  }

  synchronized void threshold(long minimumBytes, int growthPercent) {
    this.minimumBytes = minimumBytes;
    this.growthPercent = growthPercent;
  }

  void afterEach(Runnable action) {
    afterEach = action;
  }

  synchronized void startIfDue() {
    JournalStatus status = status(0);
    if (growthPercent > 0
        && status.logBytes() > minimumBytes
        && status.logBytes() > status.snapshotBytes() / 100.0 * growthPercent
        && (!failed || System.nanoTime() - retryNanos > 0)) {
      start();
    }
  }

  synchronized boolean start() {
    Source from = source;
    if (running || closed || from == null) {
      return false;
    }
    running = true;
    Thread previous = thread;
    thread = Threads.daemon("snapshot", () -> run(from, previous));
    thread.start();
    return true;
  }

  synchronized JournalStatus status(long unsyncedBytes) {
    return new JournalStatus(
        source == null ? 0 : source.files.latestBytes(),
        source == null ? 0 : source.replica.appliedBytes() - coveredBytes,
        unsyncedBytes,
        count,
        lastMillis,
        running,
        failed);
  }

  /** Abandons a snapshot under way. The reign, if any, must have ended. */
  void close() {
    Thread last;
    synchronized (this) {
      closed = true;
      last = thread;
    }
    Threads.join(last);
  }

  private void run(Source from, @Nullable Thread previous) {
    Threads.join(previous);
    long bytesBefore = from.replica.appliedBytes();
    boolean taken = false;
    try {
      take(from);
      taken = true;
    } catch (IOException | RuntimeException | OutOfMemoryError e) {
      if (!closed) {
        LoggerFactory.getLogger(Snapshotter.class).warn("A snapshot failed: {}", e.toString());
      }
    } finally {
      from.files.deleteDraft();
      finish(taken, bytesBefore);
    }
    afterEach.run();
  }

  private void take(Source from) throws IOException {
    CompletableFuture<CompletableFuture<Cursor.Point>> marked = new CompletableFuture<>();
    Cursor.Point point;
    MD5Hash checksum;
    try (StateImage image = from.stored.freeze(() -> marked.complete(from.replica.mark()))) {
      // A leader's image is ahead of the log until then.
      point = marked.join().join();
      if (point.entry().getIndex() <= from.files.latestIndex()) {
        return;
      }
      checksum = from.files.writeDraft(image, point.last(), () -> closed);
    }
    from.replica.publishDraft(point.entry(), checksum);
  }

  private synchronized void finish(boolean taken, long bytesBefore) {
    running = false;
    failed = !taken;
    retryNanos = System.nanoTime() + RETRY_NANOS;
    if (taken) {
      coveredBytes = bytesBefore;
      count++;
      lastMillis = System.currentTimeMillis();
    }
  }
}
