package dev.millrace.broker.internal.journal.chronicle;

import dev.millrace.broker.internal.block.DamagedBlockException;
import dev.millrace.broker.internal.disk.Disk;
import dev.millrace.broker.internal.disk.FrameReader;
import dev.millrace.broker.internal.disk.SnapshotReader;
import dev.millrace.broker.internal.journal.RecordConsumer;
import dev.millrace.broker.journal.JournalException;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One reading of the stored journal: the newest snapshot, then the segments after it. Reading
 * changes nothing. {@link #seal} then makes the files hold exactly what was read.
 */
final class Replay {
  /** A segment with records. The watermark covers those before the offset {@code forcedBytes}. */
  private record Extent(long number, long forcedBytes, long validBytes) {}

  private final JournalFiles files;
  private final long syncedSequence;
  private final RecordConsumer out;
  private final Runnable beforeLog;
  private final List<Extent> extents = new ArrayList<>();
  private long firstSegment = 1;
  private long sequence;
  private long snapshotBytes;
  private long snapshotMillis;
  private boolean snapshotIsCut;
  private long recordCount;
  private String ending = "";
  private @Nullable String damage;

  /**
   * Gives {@code out} every whole record up to {@code lastSequence}, or up to the first damage.
   *
   * @param syncedSequence the watermark: an unreadable record up to it is damage
   * @param beforeLog runs before the first segment's records, if the snapshot is sound and an
   *     unbroken series of segments continues it
   */
  Replay(
      JournalFiles files,
      long syncedSequence,
      long lastSequence,
      RecordConsumer out,
      Runnable beforeLog)
      throws IOException {
    this.files = files;
    this.syncedSequence = syncedSequence;
    this.out = out;
    this.beforeLog = beforeLog;
    List<Long> snapshots = files.snapshotNumbers();
    if (!snapshots.isEmpty()) {
      firstSegment = snapshots.get(snapshots.size() - 1);
      readSnapshot(files.snapshot(firstSegment));
    }
    boolean continues = true;
    while (continues && damage == null) {
      continues = readSegment(nextSegment(), lastSequence);
    }
    String gap = findGap();
    if (gap != null) {
      reportDamage(gap);
    }
    if (sequence < syncedSequence) {
      reportDamage(
          "records up to %d were synced, but record %d cannot be read: %s"
              .formatted(syncedSequence, sequence + 1, ending));
    }
  }

  /**
   * Returns this replay.
   *
   * @throws JournalException if it met damage
   */
  Replay requireSound() {
    if (damage != null) {
      throw files.damage(damage);
    }
    return this;
  }

  private void reportDamage(String finding) {
    if (damage == null) {
      damage = finding;
    }
  }

  private void readSnapshot(Path file) throws IOException {
    try (FrameReader reader = new FrameReader(file)) {
      SnapshotReader snapshot = new SnapshotReader(reader);
      sequence = snapshot.sequence();
      snapshotIsCut = !applies(() -> snapshot.readRecords(out), reader, file);
      recordCount = snapshot.recordCount();
      if (snapshotIsCut) {
        reportDamage(file + " has no valid record at byte " + reader.validBytes());
      }
    }
    snapshotBytes = Files.size(file);
    snapshotMillis = Files.getLastModifiedTime(file).toMillis();
  }

  private interface Reading {
    boolean run() throws IOException;
  }

  /** Runs a reading. If the consumer rejects a record, that is damage, and the result is false. */
  private boolean applies(Reading reading, FrameReader reader, Path file) throws IOException {
    try {
      return reading.run();
    } catch (DamagedBlockException e) {
      reportDamage(e.getMessage() + ", and " + file + " needs it");
      return false;
    } catch (RuntimeException e) {
      reportDamage(
          "%s has a record at byte %d that cannot be applied, perhaps from a newer release (%s)"
              .formatted(file, reader.validBytes(), e));
      return false;
    }
  }

  private @Nullable String findGap() throws IOException {
    List<Long> numbers = files.segmentNumbers().stream().filter(n -> n >= firstSegment).toList();
    for (int i = 0; i < numbers.size(); i++) {
      if (numbers.get(i) != firstSegment + i) {
        return files.segmentDirectory(firstSegment + i)
            + " is missing, and no snapshot stands for it";
      }
    }
    return null;
  }

  /** Returns whether the segment continued the log. */
  private boolean readSegment(long number, long lastSequence) throws IOException {
    Path file = files.storedSegment(number);
    if (!Files.exists(file)) {
      endsBefore(file + " is missing");
      return false;
    }
    try (FrameReader reader = new FrameReader(file)) {
      long previous = reader.readStart();
      if (previous < 0) {
        endsBefore(file + " has no valid header");
        return false;
      }
      if (previous != sequence) {
        endsBefore(file + " starts after record " + previous);
        return false;
      }
      if (number == firstSegment && findGap() == null) {
        beforeLog.run();
      }
      long forcedBytes = 0;
      Reading nextRecord = () -> reader.readRecord(sequence + 1, out);
      while (sequence < lastSequence && applies(nextRecord, reader, file)) {
        recordCount++;
        if (++sequence <= syncedSequence) {
          forcedBytes = reader.validBytes();
        }
      }
      ending = file + " has no valid record at byte " + reader.validBytes();
      if (sequence == previous) {
        return false;
      }
      extents.add(new Extent(number, forcedBytes, reader.validBytes()));
      return true;
    }
  }

  private void endsBefore(String finding) {
    ending = extents.isEmpty() ? finding : ending + ", and " + finding;
  }

  /**
   * Makes what was read durable, and removes all else: torn tails, records that were never
   * acknowledged, unused segments and what a snapshot replaced. A crash at any step is harmless.
   */
  void seal(ForcedWatermark watermark) throws IOException {
    Disk disk = files.disk();
    disk.delete(files.draft());
    disk.forceDirectory(files.root());
    files.deleteBefore(firstSegment);
    List<Long> numbers = files.segmentNumbers();
    // Deleting from the end, and forcing each deletion, means that a crash leaves no gap.
    for (int i = numbers.size() - 1; i >= 0 && numbers.get(i) >= nextSegment(); i--) {
      files.deleteSegment(numbers.get(i));
      disk.forceDirectory(files.root());
    }
    for (Extent extent : extents) {
      seal(extent);
    }
    watermark.advance(sequence);
    watermark.force();
  }

  private void seal(Extent extent) throws IOException {
    Path path = files.storedSegment(extent.number);
    try (Disk.OpenFile file = files.disk().open(path);
        RandomAccessFile source = new RandomAccessFile(path.toFile(), "r")) {
      // A failed force leaves pages that look clean but never reached the disk. They are written
      // again, or this force would skip them.
      byte[] buffer = new byte[64 << 10];
      source.seek(extent.forcedBytes);
      for (long at = extent.forcedBytes; at < extent.validBytes; at += buffer.length) {
        int length = (int) Math.min(buffer.length, extent.validBytes - at);
        source.readFully(buffer, 0, length);
        file.write(at, buffer, length);
      }
      if (source.length() != extent.validBytes) {
        file.resize(extent.validBytes);
      }
      file.force();
    }
  }

  /** The sequence of the last record read, or of the last that the snapshot stands for. */
  long sequence() {
    return sequence;
  }

  /** The damage that stopped the reading, with the file and position, or null. */
  @Nullable String damage() {
    return damage;
  }

  /** Whether the damage is in the snapshot, so that no segment was read. */
  boolean snapshotIsCut() {
    return snapshotIsCut;
  }

  /** How many records were handed over, from the snapshot and the segments together. */
  long recordCount() {
    return recordCount;
  }

  long nextSegment() {
    return firstSegment + extents.size();
  }

  long logBytes() {
    return extents.stream().mapToLong(Extent::validBytes).sum();
  }

  long countSegmentsSmallerThan(long bytes) {
    return extents.stream().filter(extent -> extent.validBytes < bytes).count();
  }

  long snapshotBytes() {
    return snapshotBytes;
  }

  /** When the snapshot was written, or 0 if there is none. */
  long snapshotMillis() {
    return snapshotMillis;
  }
}
