package dev.millrace.cluster.replication;

import static java.nio.charset.StandardCharsets.US_ASCII;

import dev.millrace.broker.internal.disk.FrameReader;
import dev.millrace.broker.internal.disk.SnapshotReader;
import dev.millrace.broker.internal.journal.RecordConsumer;
import dev.millrace.broker.internal.journal.StorageFormat;
import dev.millrace.broker.journal.JournalException;
import java.io.BufferedInputStream;
import java.io.DataInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;

/** Reads a shard's snapshot file, of any storage format. */
final class SnapshotFormats {
  /** A snapshot of format 1 starts with these bytes. A newer one starts with a frame's length. */
  private static final byte[] FORMAT_1_MAGIC = "Millrace".getBytes(US_ASCII);

  private static final int BUFFER_BYTES = 1 << 16;

  private SnapshotFormats() {}

  /** Gives the records, and returns the stamp of the last entry that they stand for. */
  static Stamp read(Path file, RecordConsumer out) throws IOException {
    return isFormat1(file) ? readFormat1(file, out) : readFrames(file, out);
  }

  private static Stamp readFrames(Path file, RecordConsumer out) throws IOException {
    try (FrameReader frames = new FrameReader(file)) {
      SnapshotReader snapshot = new SnapshotReader(frames);
      if (snapshot.stamp().length != Stamp.BYTES) {
        throw new JournalException(file + " is not a snapshot of a Millrace shard");
      }
      if (!snapshot.readRecords(out)) {
        throw new JournalException(
            "%s is damaged: it has no valid record at byte %d; replace this node by a new one"
                .formatted(file, frames.validBytes()));
      }
      return Stamp.read(ByteBuffer.wrap(snapshot.stamp()));
    }
  }

  private static boolean isFormat1(Path file) throws IOException {
    try (InputStream in = Files.newInputStream(file)) {
      return Arrays.equals(in.readNBytes(FORMAT_1_MAGIC.length), FORMAT_1_MAGIC);
    }
  }

  /** Such a file is on disk after an upgrade, and a leader that is not yet upgraded sends one. */
  private static Stamp readFormat1(Path file, RecordConsumer out) throws IOException {
    try (DataInputStream in =
        new DataInputStream(new BufferedInputStream(Files.newInputStream(file), BUFFER_BYTES))) {
      in.skipNBytes(FORMAT_1_MAGIC.length);
      StorageFormat.requireReadable(in.readByte(), file);
      Stamp last = Stamp.read(ByteBuffer.wrap(in.readNBytes(Stamp.BYTES)));
      for (int length = in.readInt(); length > 0; length = in.readInt()) {
        byte[] record = new byte[length];
        in.readFully(record);
        out.accept(record, length);
      }
      return last;
    }
  }
}
