package dev.millrace.broker.internal.disk;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.broker.internal.journal.RecordConsumer;
import dev.millrace.broker.internal.journal.StateImage;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.MessageDigest;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class SnapshotFileTest {
  private static final byte[] STAMP = {1, 2, 3, 4, 5};

  @TempDir Path directory;

  @Test
  void theStampAndRecordsComeBackAndTheDigestCoversTheFile() throws Exception {
    byte[] large = new byte[5 * FrameFormat.MAX_PAYLOAD_BYTES + 1];
    new Random(1).nextBytes(large);
    List<byte[]> records = List.of(new byte[] {7}, large, new byte[] {8, 9});
    MessageDigest digest = MessageDigest.getInstance("SHA-256");
    Path file = write(records, digest);

    List<byte[]> read = new ArrayList<>();
    try (FrameReader frames = new FrameReader(file)) {
      SnapshotReader snapshot = new SnapshotReader(frames);
      assertThat(snapshot.readRecords((record, n) -> read.add(Arrays.copyOf(record, n)))).isTrue();
      assertThat(snapshot.sequence()).isEqualTo(42);
      assertThat(snapshot.stamp()).isEqualTo(STAMP);
    }
    assertThat(read).containsExactlyElementsOf(records);
    assertThat(file).hasDigest("SHA-256", digest.digest());
  }

  @Test
  void aFileThatIsCutAnywhereIsNotWhole() throws Exception {
    Path file = write(List.of(new byte[10], new byte[3]), MessageDigest.getInstance("SHA-256"));
    byte[] whole = Files.readAllBytes(file);
    for (int length = 0; length < whole.length; length++) {
      Files.write(file, Arrays.copyOf(whole, length));
      try (FrameReader frames = new FrameReader(file)) {
        assertThat(new SnapshotReader(frames).readRecords((record, n) -> {}))
            .as("cut to %d bytes", length)
            .isFalse();
      }
    }
  }

  private Path write(List<byte[]> records, MessageDigest digest) throws IOException {
    StateImage image =
        new StateImage() {
          @Override
          public void writeTo(RecordConsumer out) {
            records.forEach(record -> out.accept(record, record.length));
          }

          @Override
          public void close() {}
        };
    Path path = directory.resolve("snapshot");
    try (Disk.OpenFile file = new LocalDisk().open(path)) {
      new SnapshotWriter(file, bytes -> {}).digestedBy(digest).write(image, 42, STAMP);
    }
    return path;
  }
}
