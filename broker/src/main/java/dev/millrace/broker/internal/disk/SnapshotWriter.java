package dev.millrace.broker.internal.disk;

import dev.millrace.broker.internal.journal.StateImage;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.security.MessageDigest;
import org.jspecify.annotations.Nullable;

/**
 * Writes a snapshot file, for a single broker or for a replica. The file is a series of frames: the
 * identity, a start that says where in its log the snapshot stands, the records, and an end that
 * counts them. {@link SnapshotReader} reads it.
 */
public final class SnapshotWriter extends FrameWriter {
  /** One large force at the end would stall the commits of a log on the same disk. */
  private static final long FORCE_STEP_BYTES = 8 << 20;

  /** Is called before each write but the last, and may abandon the snapshot by throwing. */
  public interface Guard {
    void beforeWrite(int bytes) throws IOException;
  }

  private final Disk.OpenFile file;
  private final Guard guard;
  private final byte[] bufferBytes = new byte[2 * FrameFormat.MAX_FRAME_BYTES];
  private final ByteBuffer buffer = FrameFormat.view(bufferBytes);
  private @Nullable MessageDigest digest;
  private long recordCount;
  private long writtenBytes;
  private long forcedBytes;

  public SnapshotWriter(Disk.OpenFile file, Guard guard) {
    this.file = file;
    this.guard = guard;
  }

  /** Also gives every byte of the file to a digest, which saves reading the file again. */
  public SnapshotWriter digestedBy(MessageDigest digest) {
    this.digest = digest;
    return this;
  }

  /** As {@link #write(StateImage, long, byte[])}, without a stamp. */
  public long write(StateImage image, long sequence) throws IOException {
    return write(image, sequence, new byte[0]);
  }

  /**
   * Writes a whole snapshot, and returns its size. The caller forces the file.
   *
   * @param sequence that of the last journal record that the image includes
   * @param stamp the image's place in a log that needs more than a sequence to name one
   */
  public long write(StateImage image, long sequence, byte[] stamp) throws IOException {
    writeIdentity();
    writeStart(sequence, stamp);
    image.writeTo(this::accept);
    writeEnd(recordCount);
    flush();
    return writtenBytes;
  }

  private void accept(byte[] record, int length) {
    try {
      writeRecord(++recordCount, record, length);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  @Override
  protected void store(int length) throws IOException {
    if (buffer.remaining() < FrameFormat.WORD_BYTES + FrameFormat.padded(length)) {
      guard.beforeWrite(buffer.position());
      flush();
    }
    buffer.putInt(length).put(frameBytes(), 0, length);
    while (buffer.position() % FrameFormat.WORD_BYTES != 0) {
      buffer.put((byte) 0);
    }
  }

  private void flush() throws IOException {
    file.write(writtenBytes, bufferBytes, buffer.position());
    if (digest != null) {
      digest.update(bufferBytes, 0, buffer.position());
    }
    writtenBytes += buffer.position();
    buffer.clear();
    if (writtenBytes - forcedBytes >= FORCE_STEP_BYTES) {
      file.force();
      forcedBytes = writtenBytes;
    }
  }
}
