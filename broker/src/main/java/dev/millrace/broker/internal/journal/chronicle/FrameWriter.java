package dev.millrace.broker.internal.journal.chronicle;

import java.io.IOException;
import java.nio.ByteBuffer;

/** Wraps records in frames, splitting large ones. For one thread at a time. */
abstract class FrameWriter {
  private final byte[] frameBytes = new byte[Format.MAX_FRAME_BYTES];
  private final ByteBuffer frame = Format.view(frameBytes);

  /** The array in which each frame is built. */
  final byte[] frameBytes() {
    return frameBytes;
  }

  /** Stores the first {@code length} bytes of {@link #frameBytes} as one document. */
  abstract void store(int length) throws IOException;

  final void writeIdentity() throws IOException {
    byte[] identity = new byte[Format.IDENTITY_BYTES];
    Format.putIdentity(Format.view(identity));
    write(Format.IDENTITY, 0, identity, Format.IDENTITY_BYTES);
  }

  final void writeMarker(byte kind, long sequence) throws IOException {
    write(kind, sequence, frameBytes, 0);
  }

  final void writeRecord(long sequence, byte[] record, int length) throws IOException {
    write(Format.RECORD, sequence, record, length);
  }

  private void write(byte kind, long sequence, byte[] payload, int length) throws IOException {
    int remaining = length;
    do {
      int part = Math.min(remaining, Format.MAX_PAYLOAD_BYTES);
      frame.put(Format.PAYLOAD_OFFSET, payload, length - remaining, part);
      remaining -= part;
      frame.put(Format.KIND_OFFSET, kind);
      frame.putLong(Format.SEQUENCE_OFFSET, sequence);
      frame.putInt(Format.REMAINING_OFFSET, remaining);
      int frameLength = Format.PAYLOAD_OFFSET + part;
      frame.putInt(0, Format.checksum(frameBytes, Format.KIND_OFFSET, frameLength));
      store(frameLength);
    } while (remaining > 0);
  }
}
