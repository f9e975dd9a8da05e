package dev.millrace.cluster.replication;

import org.apache.ratis.server.protocol.TermIndex;
import org.apache.ratis.thirdparty.com.google.protobuf.ByteString;
import org.jspecify.annotations.Nullable;

/**
 * Reads a shard's committed entries in order, and joins the parts of each record. It rejects an
 * entry that was made in an earlier term than it was stored in, or that follows a gap in the
 * sequence. That depends only on the log, so every replica rejects the same entries.
 */
final class LogCursor {
  /**
   * A place in the log between two records, from which reading can start.
   *
   * @param last the stamp of the newest entry that was accepted
   */
  record Point(TermIndex entry, Stamp last) {
    static final Point START = new Point(TermIndex.INITIAL_VALUE, Stamp.NONE);
  }

  private Point point;
  private Stamp last;
  private ByteString parts = ByteString.EMPTY;

  LogCursor(Point point) {
    this.point = point;
    last = point.last();
  }

  /** The end of the last whole record. */
  Point point() {
    return point;
  }

  /** Returns the records that this entry completes, which may be none, or null if it is refused. */
  @Nullable ByteString read(TermIndex place, ShardLogEntry entry) {
    if (!entry.stamp().follows(last, place.getTerm())) {
      return null;
    }
    last = entry.stamp();
    // A record that an earlier epoch left unfinished was never acknowledged.
    parts = last.sequence() == 0 ? entry.effects() : parts.concat(entry.effects());
    if (entry.continued()) {
      return ByteString.EMPTY;
    }
    ByteString records = parts;
    parts = ByteString.EMPTY;
    point = new Point(place, last);
    return records;
  }
}
