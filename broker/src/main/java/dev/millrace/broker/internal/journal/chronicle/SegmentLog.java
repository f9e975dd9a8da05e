package dev.millrace.broker.internal.journal.chronicle;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import dev.millrace.broker.internal.journal.Backoff;
import dev.millrace.broker.internal.journal.JournalThread;
import dev.millrace.broker.internal.journal.SyncPolicy;
import dev.millrace.broker.internal.thread.Vitals;
import java.io.IOException;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The segments written between one start, or one recovery, and the next failure or close.
 *
 * <p>Creating a segment is slow, so the appending thread only ever switches to a spare one. A
 * housekeeping thread creates that spare, closes segments that are finished, and forces the
 * watermark. If the spare is late, the active segment just grows.
 */
final class SegmentLog {
  /**
   * A boundary between segments: the one after it, and the sequence and size of the log before it.
   */
  record Cut(long segment, long sequence, long bytes) {}

  private static final long HOUSEKEEPING_NANOS = TimeUnit.SECONDS.toNanos(1);
  private static final Logger LOG = LoggerFactory.getLogger(ChronicleJournal.class);

  private final JournalFiles files;
  private final ForcedWatermark watermark;
  private final long segmentBytes;
  private final Preallocator preallocator;
  private final JournalThread housekeeper = new JournalThread("files", this::doHousekeeping);
  private final Object creating = new Object();

  /** Oldest first, ending with the active one. */
  private final List<ChronicleSegment> openSegments = new CopyOnWriteArrayList<>();

  private volatile ChronicleSegment active;
  private volatile @Nullable ChronicleSegment spare;
  private volatile boolean spareWanted;
  private volatile boolean spareHeld;
  private volatile boolean housekeeperIdle;
  private volatile long firstUnforcedSegment;
  private volatile long sequence;
  private volatile long bytes;
  private volatile long forcedBytes;
  private long sequenceBeforeActive;

  @GuardedBy("creating")
  private long newestSegment;

  @GuardedBy("creating")
  private boolean closed;

  // Only the housekeeping thread uses these.
  private final Backoff housekeepingRetry = new Backoff(100, 10_000);
  private long watermarkForcedAtNanos = System.nanoTime();

  /** Opens a new segment after the records of a replay, which must have been sealed. */
  SegmentLog(
      JournalFiles files,
      ForcedWatermark watermark,
      Replay replay,
      long segmentBytes,
      Supplier<SyncPolicy> policy,
      Vitals vitals)
      throws IOException {
    this.files = files;
    this.watermark = watermark;
    this.segmentBytes = segmentBytes;
    sequence = replay.sequence();
    bytes = replay.logBytes();
    forcedBytes = bytes;
    newestSegment = replay.nextSegment();
    firstUnforcedSegment = newestSegment;
    active = ChronicleSegment.create(files, newestSegment);
    preallocator = new Preallocator(files.disk(), () -> active, policy);
    try {
      activate(active);
      preallocator.start(vitals);
      housekeeper.start(vitals);
    } catch (IOException | RuntimeException | Error e) {
      close();
      throw e;
    }
  }

  /** Only one thread at a time may call this method or {@link #cut}. */
  void append(byte[] record, int length) throws IOException {
    long written = active.writtenBytes();
    if (written >= segmentBytes / 2 && sequence != sequenceBeforeActive) {
      rotateIfFull(written + length);
    }
    ChronicleSegment segment = active;
    long before = segment.writtenBytes();
    long next = sequence + 1;
    segment.writeRecord(next, record, length);
    sequence = next;
    long total = bytes + segment.writtenBytes() - before;
    bytes = total;
    preallocator.replenish(segment);
  }

  private void rotateIfFull(long wouldHoldBytes) throws IOException {
    ChronicleSegment next = spare;
    if (next == null) {
      if (!spareWanted) {
        spareWanted = true;
        housekeeper.wake();
      }
    } else if (wouldHoldBytes > segmentBytes && !spareHeld) {
      activate(next);
    }
  }

  private void activate(ChronicleSegment next) throws IOException {
    next.writeStart(sequence);
    openSegments.add(next);
    active = next;
    sequenceBeforeActive = sequence;
    spareWanted = false;
    spare = null;
  }

  /** Sets a spare aside for {@link #cut}, until {@link #releaseSpare}. It may wait for the disk. */
  void holdSpare() throws IOException {
    spareHeld = true;
    createSpare();
  }

  void releaseSpare() {
    spareHeld = false;
  }

  /**
   * Ends the active segment, unless it is empty, and returns the boundary. Returns null if an
   * append has just taken the spare segment.
   */
  @Nullable Cut cut() throws IOException {
    if (sequence != sequenceBeforeActive) {
      ChronicleSegment next = spare;
      if (next == null) {
        return null;
      }
      activate(next);
    }
    return new Cut(active.number(), sequence, bytes);
  }

  private void createSpare() throws IOException {
    synchronized (creating) {
      if (spare == null && !closed) {
        spare = ChronicleSegment.create(files, newestSegment + 1);
        newestSegment++;
      }
    }
  }

  /** Forces at least what was appended before the call. For one thread at a time. */
  void force() throws IOException {
    for (ChronicleSegment segment : openSegments) {
      if (segment.number() >= firstUnforcedSegment) {
        boolean finished = segment.number() < active.number();
        segment.force();
        if (finished) {
          firstUnforcedSegment = segment.number() + 1;
          housekeeper.wake();
        }
      }
    }
  }

  /**
   * Moves the watermark over what {@link #force} covered, once those records are confirmed as
   * durable.
   */
  void markForced(long upToSequence, long upToBytes) throws IOException {
    watermark.advance(upToSequence);
    preallocator.noteForce(upToBytes - forcedBytes);
    forcedBytes = upToBytes;
    if (housekeeperIdle) {
      housekeeper.wake();
    }
  }

  /** Closes the segments before a number, which are forced or have been replaced by a snapshot. */
  void closeBefore(long number) {
    for (ChronicleSegment segment : List.copyOf(openSegments)) {
      if (segment.number() < number) {
        segment.close();
        openSegments.remove(segment);
      }
    }
  }

  private long doHousekeeping() {
    housekeeperIdle = false;
    closeBefore(firstUnforcedSegment);
    long retryNanos = housekeepingRetry.remainingNanos();
    if (retryNanos > 0) {
      return retryNanos;
    }
    try {
      if (spareWanted) {
        createSpare();
      }
      if (System.nanoTime() - watermarkForcedAtNanos >= HOUSEKEEPING_NANOS) {
        watermark.force();
        watermarkForcedAtNanos = System.nanoTime();
      }
      housekeepingRetry.reset();
    } catch (IOException | RuntimeException | Error e) {
      LOG.warn("Could not prepare the journal's files, and will try again: {}", e.toString());
      return housekeepingRetry.failed();
    }
    housekeeperIdle = true;
    if (watermark.isForced()) {
      return JournalThread.UNTIL_WOKEN;
    }
    housekeeperIdle = false;
    return HOUSEKEEPING_NANOS - (System.nanoTime() - watermarkForcedAtNanos);
  }

  long sequence() {
    return sequence;
  }

  /** The size of the log, counted from the snapshot that was the newest when it began. */
  long bytes() {
    return bytes;
  }

  long unforcedBytes() {
    long forced = forcedBytes;
    return bytes - forced;
  }

  boolean hasUnforcedFinishedSegment() {
    return firstUnforcedSegment < active.number();
  }

  @Nullable String shortage() {
    return preallocator.shortage();
  }

  /** Ends the threads and unmaps the files, without forcing. Appending must have ended. */
  void close() {
    preallocator.stop();
    housekeeper.stop();
    synchronized (creating) {
      closed = true;
      ChronicleSegment unused = spare;
      if (unused != null) {
        unused.close();
        Cleanup.close(() -> files.deleteSegment(unused.number()));
      }
    }
    active.close();
    closeBefore(Long.MAX_VALUE);
  }
}
