package dev.millrace.broker.internal.rdb;

import dev.millrace.broker.internal.config.RdbFormat;
import dev.millrace.broker.internal.journal.RecordConsumer;
import dev.millrace.broker.internal.keyspace.FrozenKeys;
import java.util.List;
import java.util.function.Predicate;

/** An RDB file in Millrace's format, whose one database has the keys of several brokers. */
public final class JoinedFile {
  private static final int PIECE_BYTES = 256 * 1024;

  private final RdbOutput out;

  /** Begins the file. The routes are in their stored form. */
  public JoinedFile(List<byte[]> libraries, List<byte[]> routes, RecordConsumer sink) {
    out = new RdbOutput(PIECE_BYTES, sink);
    FileExport.writeStart(Code.VERSION_MILLRACE, libraries, out);
    FileExport.beginDatabase(0, routes, out);
  }

  /** Writes one broker's part in pieces, and counts its keys. The last piece may be empty. */
  public static long writePart(FrozenKeys keys, Predicate<byte[]> wanted, RecordConsumer sink) {
    RdbOutput part = new RdbOutput(PIECE_BYTES, sink);
    long[] count = {0};
    keys.forEach(
        0,
        (key, value, deadlineMillis) -> {
          if (wanted.test(key)) {
            FileExport.writeKey(key, value, deadlineMillis, RdbFormat.MILLRACE, part);
            count[0]++;
          }
        });
    part.flush();
    return count[0];
  }

  /** Adds the next piece of a part. One part must be complete before the next begins. */
  public void append(byte[] piece) {
    out.bytes(piece, 0, piece.length);
  }

  public void finish() {
    out.unsignedByte(Code.END).finish();
  }
}
