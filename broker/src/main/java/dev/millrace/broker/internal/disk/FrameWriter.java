package dev.millrace.broker.internal.disk;

import java.io.IOException;
import java.nio.ByteBuffer;

/**
 * Wraps records in checksummed frames, and splits a large record over several. A subclass stores
 * the frames. For one thread at a time.
 */
public abstract class FrameWriter {
  private final byte[] frameBytes = new byte[FrameFormat.MAX_FRAME_BYTES];
  private final ByteBuffer frame = FrameFormat.view(frameBytes);

  /** The array in which each frame is built. */
  protected final byte[] frameBytes() {
    return frameBytes;
  }

  /** Stores the first {@code length} bytes of {@link #frameBytes} as one document. */
  protected abstract void store(int length) throws IOException;

  /** Writes the first frame of a file, which names Millrace and the format version. */
  public final void writeIdentity() throws IOException {
    byte[] identity = new byte[FrameFormat.IDENTITY_BYTES];
    FrameFormat.putIdentity(FrameFormat.view(identity));
    write(FrameFormat.IDENTITY, 0, identity, FrameFormat.IDENTITY_BYTES);
  }

  /** Writes the second frame, with the sequence of the last record before this file. */
  public final void writeStart(long sequence) throws IOException {
    write(FrameFormat.START, sequence, frameBytes, 0);
  }

  final void writeStart(long sequence, byte[] stamp) throws IOException {
    write(FrameFormat.START, sequence, stamp, stamp.length);
  }

  final void writeEnd(long recordCount) throws IOException {
    write(FrameFormat.END, recordCount, frameBytes, 0);
  }

  public final void writeRecord(long sequence, byte[] record, int length) throws IOException {
    write(FrameFormat.RECORD, sequence, record, length);
  }

  private void write(byte kind, long sequence, byte[] payload, int length) throws IOException {
    int remaining = length;
    do {
      int part = Math.min(remaining, FrameFormat.MAX_PAYLOAD_BYTES);
      frame.put(FrameFormat.PAYLOAD_OFFSET, payload, length - remaining, part);
      remaining -= part;
      frame.put(FrameFormat.KIND_OFFSET, kind);
      frame.putLong(FrameFormat.SEQUENCE_OFFSET, sequence);
      frame.putInt(FrameFormat.REMAINING_OFFSET, remaining);
      int frameLength = FrameFormat.PAYLOAD_OFFSET + part;
      frame.putInt(0, FrameFormat.checksum(frameBytes, FrameFormat.KIND_OFFSET, frameLength));
      store(frameLength);
    } while (remaining > 0);
  }
}
