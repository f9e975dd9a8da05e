package dev.millrace.server.cluster.raft;

import dev.millrace.broker.journal.JournalException;
import java.nio.ByteBuffer;
import org.apache.ratis.thirdparty.com.google.protobuf.ByteString;

/**
 * One entry of a shard's log: the format version, whether it is continued, the stamp, and effects.
 * Without effects it only proves that its author still led.
 *
 * @param continued whether the effects stop in the middle of a record, which the next entry goes on
 */
record ShardEntry(Stamp stamp, boolean continued, ByteString effects) {
  /** Of entries and snapshots alike. */
  static final byte VERSION = 1;

  private static final int HEADER_BYTES = 2 + Stamp.BYTES;

  static ShardEntry decode(ByteString bytes) {
    requireVersion(bytes.byteAt(0), "An entry of the shard's log");
    ByteBuffer header = bytes.substring(2, HEADER_BYTES).asReadOnlyByteBuffer();
    return new ShardEntry(Stamp.read(header), bytes.byteAt(1) != 0, bytes.substring(HEADER_BYTES));
  }

  static void requireVersion(byte version, String what) {
    if (version != VERSION) {
      throw new JournalException(
          what + " has format version " + version + ", but this Millrace reads only " + VERSION);
    }
  }

  ByteString encode() {
    ByteBuffer header =
        ByteBuffer.allocate(HEADER_BYTES).put(VERSION).put((byte) (continued ? 1 : 0));
    return ByteString.copyFrom(stamp.write(header).flip()).concat(effects);
  }
}
