package dev.millrace.cluster.node;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.millrace.server.TestServer;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ThreadLocalRandom;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.zip.CRC32C;
import org.apache.ratis.server.raftlog.segmented.SegmentedRaftLogFormat;
import org.apache.ratis.thirdparty.com.google.protobuf.CodedInputStream;

/**
 * Gives the stored nodes free ports. A member's address cannot change, so the ports are replaced in
 * its files. The new ones have four digits too, so that no length changes.
 */
final class StoredPorts {
  private static final List<Integer> PORTS = List.of(9730, 9731, 9732, 9740, 9741, 9742);
  private static final Pattern PORT = Pattern.compile("(?<=:)97[34][012]");

  /** These lie below the ports that other tests take. */
  private final List<Integer> free =
      ThreadLocalRandom.current()
          .ints(2000, 10_000)
          .distinct()
          .filter(TestServer::isFree)
          .limit(PORTS.size())
          .boxed()
          .toList();

  private final Map<String, String> replacements =
      IntStream.range(0, PORTS.size())
          .boxed()
          .collect(Collectors.toMap(i -> "" + PORTS.get(i), i -> "" + free.get(i)));

  List<Integer> clientPorts() {
    return free.subList(0, 3);
  }

  List<Integer> clusterPorts() {
    return free.subList(3, 6);
  }

  /** A shard's snapshot names no port, and stays as it is. */
  byte[] replaceIn(String fileName, byte[] content) throws IOException {
    if (fileName.contains("/snapshot.")) {
      return content;
    }
    byte[] changed =
        PORT.matcher(new String(content, ISO_8859_1))
            .replaceAll(port -> replacements.get(port.group()))
            .getBytes(ISO_8859_1);
    if (fileName.contains("/log_")) {
      renewChecksums(changed);
    }
    return changed;
  }

  /** An entry of a Ratis log is its length as a varint, its bytes, and the CRC-32C of both. */
  private static void renewChecksums(byte[] log) throws IOException {
    int start = SegmentedRaftLogFormat.getHeaderLength();
    while (start < log.length && log[start] != 0) {
      CodedInputStream in = CodedInputStream.newInstance(log, start, log.length - start);
      int length = in.readRawVarint32() + in.getTotalBytesRead();
      CRC32C checksum = new CRC32C();
      checksum.update(log, start, length);
      ByteBuffer.wrap(log).putInt(start + length, (int) checksum.getValue());
      start += length + Integer.BYTES;
    }
  }
}
