package dev.millrace.broker.internal.journal.chronicle;

import dev.millrace.broker.internal.journal.StateImage;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;

/** Writes a snapshot file: the documents of a segment, without Chronicle's header and indexes. */
final class SnapshotWriter extends FrameWriter {
  /** Forcing in steps keeps one great flush from stalling the log's commits. */
  private static final long FORCE_STEP_BYTES = 8 << 20;

  /** Is asked before each write but the last, and ends the snapshot by throwing. */
  interface Guard {
    void beforeWrite(int bytes) throws IOException;
  }

  private final Disk.OpenFile file;
  private final Guard guard;
  private final byte[] bufferBytes = new byte[2 * Format.MAX_FRAME_BYTES];
  private final ByteBuffer buffer = Format.view(bufferBytes);
  private long recordCount;
  private long writtenBytes;
  private long forcedBytes;

  SnapshotWriter(Disk.OpenFile file, Guard guard) {
    this.file = file;
    this.guard = guard;
  }

  /** Makes an image the first snapshot of a journal that holds nothing, all or nothing. */
  static void storeFirst(JournalFiles files, StateImage image) throws IOException {
    try {
      try (Disk.OpenFile draft = files.disk().open(files.draft())) {
        draft.resize(0);
        new SnapshotWriter(draft, bytes -> {}).write(image, 0);
        draft.force();
      }
      files.publishDraft(files.snapshot(1));
    } finally {
      Cleanup.close(() -> files.disk().delete(files.draft()));
    }
  }

  /**
   * Writes the state after the record of that sequence, and returns the file's size. The caller
   * forces the file.
   */
  long write(StateImage image, long sequence) throws IOException {
    writeIdentity();
    writeMarker(Format.START, sequence);
    image.writeTo(this::accept);
    writeMarker(Format.END, recordCount);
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
  void store(int length) throws IOException {
    if (buffer.remaining() < Format.WORD_BYTES + Format.padded(length)) {
      guard.beforeWrite(buffer.position());
      flush();
    }
    buffer.putInt(length).put(frameBytes(), 0, length);
    while (buffer.position() % Format.WORD_BYTES != 0) {
      buffer.put((byte) 0);
    }
  }

  private void flush() throws IOException {
    file.write(writtenBytes, bufferBytes, buffer.position());
    writtenBytes += buffer.position();
    buffer.clear();
    if (writtenBytes - forcedBytes >= FORCE_STEP_BYTES) {
      file.force();
      forcedBytes = writtenBytes;
    }
  }
}
