package dev.millrace.broker.internal.journal.chronicle;

import java.io.Closeable;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.util.function.Consumer;

/**
 * The stored sequence up to which records are known to have been forced. An unreadable record up to
 * it is damage; one after it is a torn tail.
 *
 * <p>It is written after each force of the log but forced only now and then, which saves a second
 * flush per commit. So after a power cut it may be low, never high. It fits in one sector, which a
 * disk writes whole. One thread advances it, and another may force it.
 */
final class Watermark implements Closeable {
  private static final int SEQUENCE_OFFSET = Format.IDENTITY_BYTES;
  private static final int CHECKSUM_OFFSET = SEQUENCE_OFFSET + Long.BYTES;
  private static final int BYTES = CHECKSUM_OFFSET + Integer.BYTES;

  private final Disk.OpenFile file;
  private volatile long sequence;
  private volatile long forcedSequence = -1;

  /** Reads the watermark, or creates it in a directory that has no log yet. */
  Watermark(JournalFiles files) throws IOException {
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
      }
      return 0;
    }
    byte[] bytes = new byte[BYTES];
    ByteBuffer content = Format.view(bytes);
    try (InputStream in = new FileInputStream(files.watermark().toFile())) {
      if (in.readNBytes(bytes, 0, BYTES) >= Format.IDENTITY_BYTES) {
        Format.checkIdentity(files.watermark(), content, 0);
      }
    }
    if (content.getInt(CHECKSUM_OFFSET) != Format.checksum(bytes, 0, CHECKSUM_OFFSET)) {
      onDamage.accept(files.watermark() + " fails its checksum at byte " + CHECKSUM_OFFSET);
      return 0;
    }
    return content.getLong(SEQUENCE_OFFSET);
  }

  private static void write(Disk.OpenFile file, long sequence) throws IOException {
    byte[] bytes = new byte[BYTES];
    ByteBuffer content = Format.view(bytes);
    Format.putIdentity(content);
    content.putLong(SEQUENCE_OFFSET, sequence);
    content.putInt(CHECKSUM_OFFSET, Format.checksum(bytes, 0, CHECKSUM_OFFSET));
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
