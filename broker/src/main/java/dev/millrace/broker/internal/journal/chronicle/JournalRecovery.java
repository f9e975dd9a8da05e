package dev.millrace.broker.internal.journal.chronicle;

import static java.util.Objects.requireNonNull;

import dev.millrace.broker.internal.disk.blocks.BlockCensus;
import dev.millrace.broker.internal.disk.blocks.BlockFiles;
import dev.millrace.broker.internal.journal.Backoff;
import dev.millrace.broker.internal.journal.JournaledState;
import dev.millrace.broker.internal.journal.RecordConsumer;
import dev.millrace.broker.internal.journal.StateImage;
import java.io.Closeable;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Makes the state agree with the journal's files, at a start and after a failure. It replays the
 * files, {@linkplain Replay#seal seals} them, and opens a new log. Reads work again after the
 * replay, however long the other two keep failing.
 *
 * <p>The thread that opens the journal uses it first, and from then on the sync thread.
 */
final class JournalRecovery implements Closeable {
  /** Each start leaves a segment behind. When this many are small, a snapshot replaces them. */
  private static final int MAX_SMALL_SEGMENTS = 16;

  private static final Logger LOG = LoggerFactory.getLogger(ChronicleJournal.class);

  private final JournalFiles files;
  private final BlockFiles blocks;
  private final ForcedWatermark watermark;
  private final JournaledState state;
  private final Positions positions;
  private final LogHead head;
  private final JournalSnapshotter snapshots;
  private final long segmentBytes;
  private final Backoff retry = new Backoff(50, 5000);
  private long committedSequence = Long.MAX_VALUE;
  private long resumedAtNanos;

  /** What the state was rebuilt from, or null if it has yet to be. */
  private @Nullable Replay replay;

  /** The blocks that the snapshot of that replay names. */
  private @Nullable BlockCensus loadedBlocks;

  private boolean sealed;
  private boolean opened;

  JournalRecovery(
      JournalFiles files,
      BlockFiles blocks,
      JournaledState state,
      Positions positions,
      LogHead head,
      JournalSnapshotter snapshots,
      long segmentBytes)
      throws IOException {
    this.files = files;
    this.blocks = blocks;
    this.state = state;
    this.positions = positions;
    this.head = head;
    this.snapshots = snapshots;
    this.segmentBytes = segmentBytes;
    watermark = new ForcedWatermark(files);
  }

  /**
   * Replays at start. If all succeeds but creating the new segment, the journal opens for reading.
   */
  void open() throws IOException {
    try {
      load();
    } finally {
      if (!opened) {
        Cleanup.close(blocks::abandon);
      }
    }
  }

  private void load() throws IOException {
    if (holdsNothing()) {
      // An import that was cut off has left its blocks behind.
      blocks.beginLoad().commit();
      if (state.importData()) {
        storeImport();
      }
    }
    rebuildThen(
        rebuilt -> {
          seal(rebuilt);
          try {
            resume(rebuilt);
          } catch (IOException e) {
            head.fail(e);
          }
        });
    opened = true;
  }

  private boolean holdsNothing() throws IOException {
    return watermark.sequence() == 0
        && files.snapshotNumbers().isEmpty()
        && readWithoutApplying().sequence() == 0;
  }

  /** The import becomes the first snapshot. Until its rename, the journal still holds nothing. */
  private void storeImport() throws IOException {
    LOG.info("Storing the imported data");
    List<BlockCensus> begun = new ArrayList<>();
    try (StateImage image =
            state.freeze(() -> begun.add(blocks.beginSnapshot(state.blockBytes())));
        BlockCensus census = begun.get(0)) {
      // The import has written every block already, and the snapshot must not outlive them.
      census.force();
      files.storeFirstSnapshot(image.namingBlocks(census));
    }
    LOG.info("The import is stored");
  }

  /** Makes one attempt to get a failed journal going. Returns the nanoseconds until the next. */
  long attempt() {
    SegmentLog failed = head.detach();
    positions.runSignals();
    if (failed != null) {
      committedSequence = head.committedSequence();
      replay = null;
      snapshots.awaitAbandoned();
      failed.close();
      if (System.nanoTime() - resumedAtNanos > TimeUnit.SECONDS.toNanos(10)) {
        retry.reset();
      }
    }
    long retryNanos = retry.remainingNanos();
    if (retryNanos > 0) {
      return retryNanos;
    }
    try {
      Replay rebuilt = replay;
      if (rebuilt == null || positions.last() != positions.durable()) {
        rebuildThen(this::tryToResume);
      } else if (sealed || isStillReadable(rebuilt)) {
        tryToResume(rebuilt);
      } else {
        replay = null;
      }
    } catch (IOException | RuntimeException | Error e) {
      head.fail(e);
    }
    // A success counts as a failure here, so that a disk that fails again at once does not cause
    // endless replays.
    retry.failed();
    return 0;
  }

  private interface Step {
    void run(Replay rebuilt) throws IOException;
  }

  /** The step runs while the engine is held, so that no timer's record can slip in and be lost. */
  private void rebuildThen(Step step) {
    replay = null;
    sealed = false;
    state.rebuild(
        out -> {
          try {
            // Losing a position refuses reads, in case the replay stops half way.
            positions.next();
            BlockCensus census = blocks.beginLoad();
            loadedBlocks = census;
            Replay rebuilt = read(out, () -> freeUnnamedBlocks(census));
            if (opened && rebuilt.sequence() < committedSequence) {
              LOG.error(
                  "The disk lost {} acknowledged records that were not yet synced",
                  committedSequence - rebuilt.sequence());
            }
            committedSequence = rebuilt.sequence();
            replay = rebuilt;
            positions.rebuilt();
            step.run(rebuilt);
          } catch (IOException e) {
            throw new UncheckedIOException(e);
          }
        });
  }

  /** Pages that failed to reach the disk may have left the cache since they were replayed. */
  private boolean isStillReadable(Replay rebuilt) throws IOException {
    return readWithoutApplying().sequence() == rebuilt.sequence();
  }

  private Replay readWithoutApplying() throws IOException {
    return read((record, length) -> {}, () -> {});
  }

  private Replay read(RecordConsumer out, Runnable beforeLog) throws IOException {
    return new Replay(files, watermark.sequence(), committedSequence, out, beforeLog)
        .requireSound();
  }

  /** Replaying the log writes its blocks again, and the disk may have no room for both. */
  private void freeUnnamedBlocks(BlockCensus census) {
    try {
      // Until its name is forced, a power cut could bring back the snapshot before this one.
      files.disk().forceDirectory(files.root());
      census.commit();
    } catch (IOException e) {
      LOG.debug("Unused block files stay until the journal is sealed", e);
    }
  }

  private void tryToResume(Replay rebuilt) {
    try {
      seal(rebuilt);
      if (resume(rebuilt)) {
        LOG.info("The journal has recovered and accepts writes");
      }
    } catch (IOException | RuntimeException e) {
      head.fail(e);
    }
  }

  private void seal(Replay rebuilt) throws IOException {
    if (!sealed) {
      rebuilt.seal(watermark);
      requireNonNull(loadedBlocks).commit();
      sealed = true;
    }
  }

  private boolean resume(Replay rebuilt) throws IOException {
    snapshots.restartFrom(rebuilt);
    ChronicleLoader.load();
    SegmentLog log =
        new SegmentLog(files, watermark, rebuilt, segmentBytes, head::policy, state.vitals());
    if (!head.attach(log)) {
      log.close();
      return false;
    }
    resumedAtNanos = System.nanoTime();
    if (snapshots.isAutomatic()
        && rebuilt.countSegmentsSmallerThan(segmentBytes / 4) >= MAX_SMALL_SEGMENTS) {
      snapshots.request();
    }
    return true;
  }

  /** Ends the log, leaving every acknowledged record forced. The sync thread must have stopped. */
  void finish() throws IOException {
    SegmentLog log = head.detach();
    if (log != null) {
      if (!positions.isDown() && log.unforcedBytes() > 0) {
        head.force(log);
      }
      committedSequence = head.committedSequence();
      log.close();
    }
    // This happens only after a failure. A second force of the same pages would succeed without
    // writing them, so sealing writes them again.
    if (opened && committedSequence > watermark.sequence()) {
      readWithoutApplying().seal(watermark);
    }
  }

  @Override
  public void close() throws IOException {
    try (watermark) {
      if (opened) {
        watermark.force();
      }
    }
  }
}
