package dev.millrace.broker.internal.journal.chronicle;

import dev.millrace.broker.internal.journal.RecordConsumer;
import java.io.BufferedInputStream;
import java.io.Closeable;
import java.io.DataInputStream;
import java.io.FileInputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;

/**
 * Reads the frames of a segment or snapshot, up to the first that is absent or invalid.
 *
 * <p>It walks Chronicle's length words with plain reads. A tailer would map the file, and a cut-off
 * file or a damaged length would then be a memory fault in the user's JVM, with no position to
 * report.
 */
final class FrameReader implements Closeable {
  private static final int METADATA_BIT = 1 << 30;

  private final Path file;
  private final long fileBytes;
  private final DataInputStream in;
  private final byte[] frameBytes = new byte[Format.MAX_FRAME_BYTES + Format.WORD_BYTES];
  private final ByteBuffer frame = Format.view(frameBytes);
  private byte[] record = new byte[0];
  private int payloadBytes;
  private long offset;
  private long validBytes;

  FrameReader(Path file) throws IOException {
    this.file = file;
    fileBytes = Files.size(file);
    in = new DataInputStream(new BufferedInputStream(new FileInputStream(file.toFile()), 64 << 10));
  }

  /** The offset after the last marker or whole record that was accepted. */
  long validBytes() {
    return validBytes;
  }

  /** Reads the opening frames. Returns the sequence before this file, or -1 if they are invalid. */
  long readStart() throws IOException {
    if (!nextFrame(Format.IDENTITY) || payloadBytes < Format.IDENTITY_BYTES) {
      return -1;
    }
    Format.checkIdentity(file, frame, Format.PAYLOAD_OFFSET);
    if (!nextFrame(Format.START)) {
      return -1;
    }
    validBytes = offset;
    return sequence();
  }

  /** Hands over the next record, if it is whole and has this sequence. After false, stop. */
  boolean readRecord(long sequence, RecordConsumer out) throws IOException {
    if (!nextFrame(Format.RECORD) || sequence() != sequence) {
      return false;
    }
    long length = (long) payloadBytes + remaining();
    if (remaining() < 0 || remaining() > fileBytes - offset || length > Integer.MAX_VALUE) {
      return false;
    }
    if (record.length < length) {
      record = new byte[(int) Math.max(length, Format.MAX_PAYLOAD_BYTES)];
    }
    int filled = 0;
    while (true) {
      frame.get(Format.PAYLOAD_OFFSET, record, filled, payloadBytes);
      filled += payloadBytes;
      if (filled == length) {
        break;
      }
      if (!nextFrame(Format.RECORD)
          || sequence() != sequence
          || remaining() < 0
          || (long) filled + payloadBytes + remaining() != length) {
        return false;
      }
    }
    validBytes = offset;
    out.accept(record, filled);
    return true;
  }

  /** Whether the frame at which {@link #readRecord} stopped ends a snapshot of so many records. */
  boolean stoppedAtEnd(long recordCount) {
    return payloadBytes == 0 && kind() == Format.END && sequence() == recordCount;
  }

  private boolean nextFrame(byte kind) throws IOException {
    payloadBytes = -1;
    while (fileBytes - offset >= Format.WORD_BYTES) {
      int word = Integer.reverseBytes(in.readInt());
      int length = word & ~METADATA_BIT;
      long stored = Format.padded(length);
      offset += Format.WORD_BYTES;
      if (length <= 0 || stored > fileBytes - offset) {
        return false;
      }
      offset += stored;
      if (word != length) {
        in.skipNBytes(stored); // Chronicle's own header and indexes
        continue;
      }
      if (length < Format.PAYLOAD_OFFSET || length > Format.MAX_FRAME_BYTES) {
        return false;
      }
      in.readFully(frameBytes, 0, (int) stored);
      if (frame.getInt(0) != Format.checksum(frameBytes, Format.KIND_OFFSET, length)) {
        return false;
      }
      payloadBytes = length - Format.PAYLOAD_OFFSET;
      return kind() == kind;
    }
    return false;
  }

  private byte kind() {
    return frame.get(Format.KIND_OFFSET);
  }

  private long sequence() {
    return frame.getLong(Format.SEQUENCE_OFFSET);
  }

  private int remaining() {
    return frame.getInt(Format.REMAINING_OFFSET);
  }

  @Override
  public void close() throws IOException {
    in.close();
  }
}
