package dev.millrace.cluster.replication;

import dev.millrace.broker.internal.journal.StorageFormat;
import java.nio.ByteBuffer;
import org.apache.ratis.thirdparty.com.google.protobuf.ByteString;

/**
 * One entry of a shard's log: the format version, whether it is continued, the stamp, and effects.
 * Without effects it only proves that its author still led.
 *
 * @param continued whether the effects stop in the middle of a record, which the next entry goes on
 */
record ShardLogEntry(Stamp stamp, boolean continued, ByteString effects) {
  private static final int HEADER_BYTES = 2 + Stamp.BYTES;

  static ShardLogEntry decode(ByteString bytes) {
    StorageFormat.requireReadable(bytes.byteAt(0), "An entry of the shard's log");
    ByteBuffer header = bytes.substring(2, HEADER_BYTES).asReadOnlyByteBuffer();
    return new ShardLogEntry(
        Stamp.read(header), bytes.byteAt(1) != 0, bytes.substring(HEADER_BYTES));
  }

  ByteString encode() {
    ByteBuffer header =
        ByteBuffer.allocate(HEADER_BYTES)
            .put((byte) StorageFormat.CURRENT)
            .put((byte) (continued ? 1 : 0));
    return ByteString.copyFrom(stamp.write(header).flip()).concat(effects);
  }
}
