package dev.millrace.compat.fuzz;

import dev.millrace.broker.DataCheck;
import dev.millrace.broker.journal.JournalException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.zip.CRC32C;

/** A snapshot or segment is replayed, or its damage is reported. */
public final class JournalTarget {
  private static final Path DATA = Scratch.directory();
  private static final Path SNAPSHOT = DATA.resolve("millrace-journal/snapshot-000000000001");
  private static final Path SEGMENT =
      DATA.resolve("millrace-journal/segment-000000000001/19700101F.cq4");
  private static final int METADATA_BIT = 1 << 30;

  private JournalTarget() {}

  public static void fuzzerInitialize() throws IOException {
    Files.createDirectories(SEGMENT.resolveSibling(""));
  }

  public static void fuzzerTestOneInput(byte[] input) throws IOException {
    Path file = input.length % 8 == 0 ? SEGMENT : SNAPSHOT;
    Files.write(file, withChecksums(input));
    try {
      DataCheck.of(DATA);
    } catch (JournalException e) {
      if (!String.valueOf(e.getMessage()).matches(".*(not a Millrace file|format version).*")) {
        throw e;
      }
    } finally {
      Files.delete(file);
    }
  }

  /** Without this, nearly every change would end at its frame's checksum. */
  private static byte[] withChecksums(byte[] input) {
    ByteBuffer file = ByteBuffer.wrap(input.clone()).order(ByteOrder.LITTLE_ENDIAN);
    while (file.remaining() >= Integer.BYTES) {
      int length = file.getInt() & ~METADATA_BIT;
      if (length < Integer.BYTES || length > file.remaining()) {
        break;
      }
      int start = file.position();
      CRC32C checksum = new CRC32C();
      checksum.update(file.array(), start + Integer.BYTES, length - Integer.BYTES);
      file.putInt(start, (int) checksum.getValue());
      file.position(Math.min(file.limit(), (start + length + 3) & -Integer.BYTES));
    }
    return file.array();
  }
}
