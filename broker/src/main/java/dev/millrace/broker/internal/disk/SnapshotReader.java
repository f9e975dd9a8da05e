package dev.millrace.broker.internal.disk;

import dev.millrace.broker.internal.journal.RecordConsumer;
import java.io.IOException;

/** Reads a file that a {@link SnapshotWriter} wrote. For one thread. */
public final class SnapshotReader {
  private final FrameReader frames;
  private final long sequence;
  private final byte[] stamp;
  private long recordCount;

  /**
   * Reads the opening frames. The caller closes {@code frames}, which also tells the position of
   * any damage.
   */
  public SnapshotReader(FrameReader frames) throws IOException {
    this.frames = frames;
    sequence = frames.readStart();
    stamp = sequence < 0 ? new byte[0] : frames.payload();
  }

  /** The sequence that the writer was given, or -1 if the opening frames are invalid. */
  public long sequence() {
    return sequence;
  }

  /** The stamp that the writer was given, or no bytes if the opening frames are invalid. */
  public byte[] stamp() {
    return stamp;
  }

  /**
   * Gives {@code out} the records up to the first damage, and says whether that was all of them.
   */
  public boolean readRecords(RecordConsumer out) throws IOException {
    if (sequence < 0) {
      return false;
    }
    while (frames.readRecord(recordCount + 1, out)) {
      recordCount++;
    }
    return frames.stoppedAtEnd(recordCount);
  }

  /** How many records have been given out and accepted. */
  public long recordCount() {
    return recordCount;
  }
}
