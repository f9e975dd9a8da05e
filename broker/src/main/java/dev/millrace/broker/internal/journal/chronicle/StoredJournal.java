package dev.millrace.broker.internal.journal.chronicle;

import dev.millrace.broker.internal.disk.DirectoryLock;
import dev.millrace.broker.internal.disk.FrameReader;
import dev.millrace.broker.internal.disk.LocalDisk;
import dev.millrace.broker.internal.disk.blocks.CheckedBlocks;
import dev.millrace.broker.internal.journal.RecordConsumer;
import dev.millrace.broker.internal.journal.StateImage;
import dev.millrace.broker.internal.thread.Vitals;
import dev.millrace.broker.journal.JournalException;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The journal of a stopped broker, or a backup, opened for reading only. */
public final class StoredJournal implements Closeable {
  /**
   * What one reading found.
   *
   * @param soundRecords how many records came before any damage
   * @param snapshotIsCut whether those are only a part of the snapshot
   * @param damage each finding, with its file and position
   * @param losses descriptions of the data that is lost with the damage
   */
  public record Reading(
      long soundRecords, boolean snapshotIsCut, List<String> damage, List<String> losses) {}

  private final JournalFiles files;
  private final @Nullable DirectoryLock lock;

  /**
   * Keeps brokers out of the directory until closed.
   *
   * @throws JournalException if it holds no journal, or is in use
   */
  public StoredJournal(Path dataDirectory) throws IOException {
    files = JournalFiles.of(dataDirectory.toAbsolutePath(), new LocalDisk());
    if (!files.holdsData()) {
      files.refuseMisplacedFiles();
      throw new JournalException(files.root() + " is missing or holds no journal or snapshot");
    }
    lock = DirectoryLock.isLockable(files.root()) ? new DirectoryLock(files.root()) : null;
  }

  /** Makes a data directory that holds one snapshot. It must not exist yet, or be empty. */
  public static void create(Path dataDirectory, StateImage image) throws IOException {
    if (Files.exists(dataDirectory)) {
      try (Stream<Path> entries = Files.list(dataDirectory)) {
        if (entries.findAny().isPresent()) {
          throw new JournalException(dataDirectory + " is not empty; choose a new directory");
        }
      }
    }
    JournalFiles.in(dataDirectory.toAbsolutePath(), new LocalDisk()).storeFirstSnapshot(image);
  }

  /** The block files, for a state that {@link #read} will fill. The caller closes them. */
  public CheckedBlocks blocks(Vitals vitals) {
    return new CheckedBlocks(files.root(), vitals);
  }

  /** Gives {@code out} what a start would replay, as far as it is sound. */
  public Reading read(RecordConsumer out) throws IOException {
    List<String> damage = new ArrayList<>();
    List<String> losses = new ArrayList<>();
    long synced = readWatermark(damage);
    boolean endIsKnown = damage.isEmpty();
    Replay replay = new Replay(files, synced, Long.MAX_VALUE, out, () -> {});
    if (replay.damage() != null) {
      damage.add(replay.damage());
    }
    if (replay.snapshotIsCut()) {
      losses.add("the keys in the rest of the snapshot, and every write since it was taken");
    } else if (!damage.isEmpty()) {
      long last =
          Math.max(Math.max(synced, replay.sequence()), lastReadableSequence(replay.nextSegment()));
      if (last > replay.sequence()) {
        losses.add("the newest writes: records " + (replay.sequence() + 1) + " to " + last);
      }
      if (!endIsKnown) {
        losses.add("any records after " + last + ": without the watermark, the end is unknown");
      }
    }
    return new Reading(replay.recordCount(), replay.snapshotIsCut(), damage, losses);
  }

  private long readWatermark(List<String> damage) throws IOException {
    try {
      return ForcedWatermark.read(files, damage::add);
    } catch (JournalException e) {
      // If another version really wrote the journal, its other files will say so.
      damage.add(files.watermark() + " names another program or format version");
      return 0;
    }
  }

  /** The newest record in the segment where a replay stopped, or in any later one. */
  private long lastReadableSequence(long nextSegment) throws IOException {
    long last = 0;
    for (long number : files.segmentNumbers()) {
      if (number >= nextSegment - 1 && Files.exists(files.segment(number))) {
        try (FrameReader reader = new FrameReader(files.storedSegment(number))) {
          long sequence = reader.readStart();
          while (sequence >= 0 && reader.readRecord(sequence + 1, (record, length) -> {})) {
            sequence++;
          }
          last = Math.max(last, sequence);
        }
      }
    }
    return last;
  }

  @Override
  public void close() throws IOException {
    if (lock != null) {
      lock.close();
    }
  }
}
