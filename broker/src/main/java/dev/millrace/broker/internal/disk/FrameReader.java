package dev.millrace.broker.internal.disk;

import dev.millrace.broker.internal.journal.RecordConsumer;
import java.io.BufferedInputStream;
import java.io.Closeable;
import java.io.DataInputStream;
import java.io.FileInputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;

/**
 * Reads the frames of a segment or snapshot, up to the first that is absent or invalid.
 *
 * <p>It uses plain reads, even for a file that Chronicle wrote. Chronicle's own reader would map
 * the file, and a cut-off file or a damaged length would then be a memory fault in the user's JVM,
 * with no position to report.
 */
public final class FrameReader implements Closeable {
  private static final int METADATA_BIT = 1 << 30;

  private final Path file;
  private final long fileBytes;
  private final DataInputStream in;
  private final byte[] frameBytes = new byte[FrameFormat.MAX_FRAME_BYTES + FrameFormat.WORD_BYTES];
  private final ByteBuffer frame = FrameFormat.view(frameBytes);
  private byte[] record = new byte[0];
  private int payloadBytes;
  private long offset;
  private long validBytes;

  public FrameReader(Path file) throws IOException {
    this.file = file;
    fileBytes = Files.size(file);
    in = new DataInputStream(new BufferedInputStream(new FileInputStream(file.toFile()), 64 << 10));
  }

  /** The offset after the opening frames, or after the last record that its consumer accepted. */
  public long validBytes() {
    return validBytes;
  }

  /** Reads the opening frames. Returns the sequence before this file, or -1 if they are invalid. */
  public long readStart() throws IOException {
    if (!nextFrame(FrameFormat.IDENTITY) || payloadBytes < FrameFormat.IDENTITY_BYTES) {
      return -1;
    }
    FrameFormat.checkIdentity(file, frame, FrameFormat.PAYLOAD_OFFSET);
    if (!nextFrame(FrameFormat.START)) {
      return -1;
    }
    validBytes = offset;
    return sequence();
  }

  /**
   * Gives {@code out} the next record, if it is whole and has this sequence. Once this has returned
   * false, no more can be read.
   */
  public boolean readRecord(long sequence, RecordConsumer out) throws IOException {
    if (!nextFrame(FrameFormat.RECORD) || sequence() != sequence) {
      return false;
    }
    long length = (long) payloadBytes + remaining();
    if (remaining() < 0 || remaining() > fileBytes - offset || length > Integer.MAX_VALUE) {
      return false;
    }
    if (record.length < length) {
      record = new byte[(int) Math.max(length, FrameFormat.MAX_PAYLOAD_BYTES)];
    }
    int filled = 0;
    while (true) {
      frame.get(FrameFormat.PAYLOAD_OFFSET, record, filled, payloadBytes);
      filled += payloadBytes;
      if (filled == length) {
        break;
      }
      if (!nextFrame(FrameFormat.RECORD)
          || sequence() != sequence
          || remaining() < 0
          || (long) filled + payloadBytes + remaining() != length) {
        return false;
      }
    }
    out.accept(record, filled);
    validBytes = offset;
    return true;
  }

  /** A copy of the payload of the frame that was read last. */
  byte[] payload() {
    return Arrays.copyOfRange(
        frameBytes, FrameFormat.PAYLOAD_OFFSET, FrameFormat.PAYLOAD_OFFSET + payloadBytes);
  }

  /** Whether the frame at which {@link #readRecord} stopped ends a snapshot of so many records. */
  boolean stoppedAtEnd(long recordCount) {
    return payloadBytes == 0 && kind() == FrameFormat.END && sequence() == recordCount;
  }

  private boolean nextFrame(byte kind) throws IOException {
    payloadBytes = -1;
    while (fileBytes - offset >= FrameFormat.WORD_BYTES) {
      int word = Integer.reverseBytes(in.readInt());
      int length = word & ~METADATA_BIT;
      long stored = FrameFormat.padded(length);
      offset += FrameFormat.WORD_BYTES;
      if (length <= 0 || stored > fileBytes - offset) {
        return false;
      }
      offset += stored;
      if (word != length) {
        in.skipNBytes(stored); // This is Chronicle's own header or an index.
        continue;
      }
      if (length < FrameFormat.PAYLOAD_OFFSET || length > FrameFormat.MAX_FRAME_BYTES) {
        return false;
      }
      in.readFully(frameBytes, 0, (int) stored);
      if (frame.getInt(0) != FrameFormat.checksum(frameBytes, FrameFormat.KIND_OFFSET, length)) {
        return false;
      }
      payloadBytes = length - FrameFormat.PAYLOAD_OFFSET;
      return kind() == kind;
    }
    return false;
  }

  private byte kind() {
    return frame.get(FrameFormat.KIND_OFFSET);
  }

  private long sequence() {
    return frame.getLong(FrameFormat.SEQUENCE_OFFSET);
  }

  private int remaining() {
    return frame.getInt(FrameFormat.REMAINING_OFFSET);
  }

  @Override
  public void close() throws IOException {
    in.close();
  }
}
