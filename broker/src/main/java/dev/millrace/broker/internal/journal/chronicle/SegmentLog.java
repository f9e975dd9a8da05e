package dev.millrace.broker.internal.journal.chronicle;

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
 * <p>The appender only ever switches to a spare segment. A housekeeping thread creates that spare,
 * closes segments that are finished, and forces the watermark. If the spare is late, the active
 * segment just grows.
 */
final class SegmentLog {
  /** A boundary between segments: the one after it, and the sequence and bytes before it. */
  record Cut(long segment, long sequence, long bytes) {}

  private static final long HOUSEKEEPING_NANOS = TimeUnit.SECONDS.toNanos(1);
  private static final Logger LOG = LoggerFactory.getLogger(ChronicleJournal.class);

  private final JournalFiles files;
  private final Watermark watermark;
  private final long segmentBytes;
  private final Reserver reserver;
  private final Worker housekeeper = new Worker("files", this::keepHouse);
  private final Object creating = new Object();

  /** Oldest first, ending with the active one. */
  private final List<Segment> openSegments = new CopyOnWriteArrayList<>();

  private volatile Segment active;
  private volatile @Nullable Segment spare;
  private volatile boolean spareWanted;
  private volatile boolean spareHeld;
  private volatile boolean housekeeperIdle;
  private volatile long firstUnforcedSegment;
  private volatile long sequence;
  private volatile long bytes;
  private volatile long forcedBytes;
  private long sequenceBeforeActive;

  // Guarded by creating.
  private long newestSegment;
  private boolean closed;

  // The housekeeper's own.
  private final Backoff housekeepingRetry = new Backoff(100, 10_000);
  private long watermarkForcedAtNanos = System.nanoTime();

  /** Continues a sealed replay in a new segment. */
  SegmentLog(
      JournalFiles files,
      Watermark watermark,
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
    active = Segment.create(files, newestSegment);
    reserver = new Reserver(files.disk(), () -> active, policy);
    try {
      activate(active);
      reserver.start(vitals);
      housekeeper.start(vitals);
    } catch (IOException | RuntimeException | Error e) {
      close();
      throw e;
    }
  }

  /** For one thread at a time, together with {@link #cut}. */
  void append(byte[] record, int length) throws IOException {
    long written = active.writtenBytes();
    if (written >= segmentBytes / 2 && sequence != sequenceBeforeActive) {
      rotateIfFull(written + length);
    }
    Segment segment = active;
    long before = segment.writtenBytes();
    long next = sequence + 1;
    segment.writeRecord(next, record, length);
    sequence = next;
    long total = bytes + segment.writtenBytes() - before;
    bytes = total;
    reserver.replenish(segment);
  }

  private void rotateIfFull(long wouldHoldBytes) throws IOException {
    Segment next = spare;
    if (next == null) {
      if (!spareWanted) {
        spareWanted = true;
        housekeeper.wake();
      }
    } else if (wouldHoldBytes > segmentBytes && !spareHeld) {
      activate(next);
    }
  }

  private void activate(Segment next) throws IOException {
    next.writeMarker(Format.START, sequence);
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

  /** Ends the active segment, unless it is empty. Null if an append has just taken the spare. */
  @Nullable Cut cut() throws IOException {
    if (sequence != sequenceBeforeActive) {
      Segment next = spare;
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
        spare = Segment.create(files, newestSegment + 1);
        newestSegment++;
      }
    }
  }

  /** Forces at least what was appended before the call. For one thread at a time. */
  void force() throws IOException {
    for (Segment segment : openSegments) {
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

  /** Records what {@link #force} covered, once it is sure that those records count. */
  void markForced(long upToSequence, long upToBytes) throws IOException {
    watermark.advance(upToSequence);
    forcedBytes = upToBytes;
    if (housekeeperIdle) {
      housekeeper.wake();
    }
  }

  /** Closes the segments before a number, which are forced or have been replaced by a snapshot. */
  void closeBefore(long number) {
    for (Segment segment : List.copyOf(openSegments)) {
      if (segment.number() < number) {
        segment.close();
        openSegments.remove(segment);
      }
    }
  }

  private long keepHouse() {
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
      return Worker.UNTIL_WOKEN;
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
    return reserver.shortage();
  }

  /** Ends the threads and unmaps the files, without forcing. Appending must have ended. */
  void close() {
    reserver.stop();
    housekeeper.stop();
    synchronized (creating) {
      closed = true;
      Segment unused = spare;
      if (unused != null) {
        unused.close();
        Cleanup.close(() -> files.deleteSegment(unused.number()));
      }
    }
    active.close();
    closeBefore(Long.MAX_VALUE);
  }
}
