package dev.millrace.broker.internal.disk;

import dev.millrace.broker.internal.journal.StorageFormat;
import dev.millrace.broker.journal.JournalException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Path;
import java.util.zip.CRC32C;

/** The layout of frames, which docs/storage.md describes. All numbers are little-endian. */
public final class FrameFormat {
  /** The bytes of "Millrace". */
  static final long MAGIC = 0x656361726c6c694dL;

  /** The first frame of a file. Its payload is the magic number and the version. */
  static final byte IDENTITY = 1;

  /**
   * The second frame. Its sequence is that of the last record before this file. In a snapshot it
   * may carry a stamp.
   */
  static final byte START = 2;

  /** A record, or a part of one. */
  static final byte RECORD = 3;

  /** The last frame of a snapshot. Its sequence is the number of records. */
  static final byte END = 4;

  public static final int IDENTITY_BYTES = 12;

  // A frame starts with the CRC32C of the rest of it.
  static final int KIND_OFFSET = 4;
  static final int SEQUENCE_OFFSET = 5;
  static final int REMAINING_OFFSET = 13;
  static final int PAYLOAD_OFFSET = 17;
  static final int MAX_PAYLOAD_BYTES = 128 << 10;
  static final int MAX_FRAME_BYTES = PAYLOAD_OFFSET + MAX_PAYLOAD_BYTES;

  /**
   * A frame is stored as Chronicle stores a document: after its length, and padded to whole words.
   */
  static final int WORD_BYTES = 4;

  private FrameFormat() {}

  public static ByteBuffer view(byte[] bytes) {
    return ByteBuffer.wrap(bytes).order(ByteOrder.LITTLE_ENDIAN);
  }

  public static long padded(long length) {
    return (length + WORD_BYTES - 1) & -WORD_BYTES;
  }

  public static int checksum(byte[] bytes, int from, int to) {
    CRC32C crc = new CRC32C();
    crc.update(bytes, from, to - from);
    return (int) crc.getValue();
  }

  public static void putIdentity(ByteBuffer target) {
    target.putLong(0, MAGIC).putInt(Long.BYTES, StorageFormat.CURRENT);
  }

  /** Refuses a file of another program, or of an unknown version. */
  public static void checkIdentity(Path file, ByteBuffer source, int offset) {
    if (source.getLong(offset) != MAGIC) {
      throw new JournalException(
          file + " is not a Millrace file. Restore it from a backup, or choose another directory.");
    }
    StorageFormat.requireReadable(source.getInt(offset + Long.BYTES), file);
  }
}
