package dev.millrace.broker.internal.journal.chronicle;

import dev.millrace.broker.internal.disk.Disk;
import dev.millrace.broker.internal.disk.FrameFormat;
import dev.millrace.broker.internal.disk.blocks.BlockFiles;
import java.io.Closeable;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.util.function.Consumer;

/**
 * The stored sequence up to which records are known to have been forced. An unreadable record up to
 * it is damage. One after it is a write that a crash cut short.
 *
 * <p>It is written after each force of the log, but is itself forced only now and then, which saves
 * a second force per commit. So after a power cut it may be too low, but never too high. It fits in
 * one sector, which a disk writes whole. One thread advances it, and another may force it.
 */
final class ForcedWatermark implements Closeable {
  private static final int SEQUENCE_OFFSET = FrameFormat.IDENTITY_BYTES;
  private static final int CHECKSUM_OFFSET = SEQUENCE_OFFSET + Long.BYTES;
  private static final int BYTES = CHECKSUM_OFFSET + Integer.BYTES;

  private final Disk.OpenFile file;
  private volatile long sequence;
  private volatile long forcedSequence = -1;

  /** Reads the watermark, or creates it in a directory that has no log yet. */
  ForcedWatermark(JournalFiles files) throws IOException {
    sequence =
        read(
            files,
            finding -> {
              throw files.damage(finding);
            });
    if (!Files.exists(files.watermark())) {
      try (Disk.OpenFile draft = files.disk().open(files.draft())) {
        write(draft, 0);
        draft.force();
      }
      files.publishDraft(files.watermark());
    }
    file = files.disk().open(files.watermark());
  }

  /**
   * The stored sequence, or 0 if none is known. A snapshot without segments, which is what a backup
   * is, needs no watermark.
   */
  static long read(JournalFiles files, Consumer<String> onDamage) throws IOException {
    if (!Files.exists(files.watermark())) {
      if (!files.segmentNumbers().isEmpty()) {
        onDamage.accept(files.watermark() + " is missing");
      } else if (files.snapshotNumbers().isEmpty() && BlockFiles.existIn(files.root())) {
        onDamage.accept(
            files.root() + " has block files, but the snapshot that names them is missing");
      }
      return 0;
    }
    byte[] bytes = new byte[BYTES];
    ByteBuffer content = FrameFormat.view(bytes);
    try (InputStream in = new FileInputStream(files.watermark().toFile())) {
      if (in.readNBytes(bytes, 0, BYTES) >= FrameFormat.IDENTITY_BYTES) {
        FrameFormat.checkIdentity(files.watermark(), content, 0);
      }
    }
    if (content.getInt(CHECKSUM_OFFSET) != FrameFormat.checksum(bytes, 0, CHECKSUM_OFFSET)) {
      onDamage.accept(files.watermark() + " fails its checksum at byte " + CHECKSUM_OFFSET);
      return 0;
    }
    return content.getLong(SEQUENCE_OFFSET);
  }

  private static void write(Disk.OpenFile file, long sequence) throws IOException {
    byte[] bytes = new byte[BYTES];
    ByteBuffer content = FrameFormat.view(bytes);
    FrameFormat.putIdentity(content);
    content.putLong(SEQUENCE_OFFSET, sequence);
    content.putInt(CHECKSUM_OFFSET, FrameFormat.checksum(bytes, 0, CHECKSUM_OFFSET));
    file.write(0, bytes, BYTES);
  }

  long sequence() {
    return sequence;
  }

  void advance(long forcedUpTo) throws IOException {
    if (forcedUpTo > sequence) {
      write(file, forcedUpTo);
      sequence = forcedUpTo;
    }
  }

  boolean isForced() {
    return forcedSequence == sequence;
  }

  void force() throws IOException {
    long written = sequence;
    if (written != forcedSequence) {
      file.force();
      forcedSequence = written;
    }
  }

  @Override
  public void close() throws IOException {
    file.close();
  }
}
