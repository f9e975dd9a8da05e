package dev.millrace.broker.internal.journal.chronicle;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.broker.internal.disk.LocalDisk;
import dev.millrace.broker.internal.journal.SyncPolicy;
import dev.millrace.broker.journal.JournalException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;
import net.jqwik.api.lifecycle.AfterContainer;
import net.jqwik.api.lifecycle.BeforeContainer;

class DamagedFilesTest {
  private static final List<String> RECORDS =
      IntStream.range(0, 80).mapToObj(i -> ListEngine.text(i, i % 9)).toList();
  private static final int SYNCED = 60;

  private static Path scratch;
  private static Path killed;

  /** A snapshot, two synced segments and an unsynced one. */
  @BeforeContainer
  static void writeJournal() throws IOException {
    scratch = Files.createTempDirectory("millrace-damage");
    Path live = scratch.resolve("live");
    for (int run = 0; run < 4; run++) {
      try (ListEngine engine = new ListEngine(live, SyncPolicy.NO, new LocalDisk())) {
        engine.commit(RECORDS.subList(20 * run, 20 * run + 20).toArray(String[]::new));
        if (run == 0) {
          assertThat(engine.snapshot()).isTrue();
        } else if (run == 3) {
          killed = StoredFiles.copy(live, scratch.resolve("killed"));
        }
      }
    }
    JournalFiles files = StoredFiles.of(killed);
    StoredFiles.truncate(files.segment(4), (int) Files.size(StoredFiles.of(live).segment(4)));
    for (long number : files.segmentNumbers()) {
      Files.delete(files.segmentMetadata(number));
    }
  }

  @AfterContainer
  static void deleteJournal() throws IOException {
    StoredFiles.delete(scratch);
  }

  @Property(seed = "20270101", tries = 250)
  void openGivesAPrefixWithAllThatWasSyncedOrFailsClearly(
      @ForAll long seed, @ForAll @IntRange(min = 0, max = 3) int kind) throws IOException {
    Random random = new Random(seed);
    Path directory = StoredFiles.copy(killed, Files.createTempDirectory(scratch, "try"));
    List<Path> files = StoredFiles.walk(directory).stream().filter(Files::isRegularFile).toList();
    Path file = files.get(random.nextInt(files.size()));
    byte[] bytes = Files.readAllBytes(file);
    // Most of a small segment is Chronicle's empty index, so aim at bytes that hold something.
    int[] used = IntStream.range(0, bytes.length).filter(i -> bytes[i] != 0).toArray();
    int offset = Math.min(used[random.nextInt(used.length)] + random.nextInt(4), bytes.length - 1);
    switch (kind) {
      case 0 -> StoredFiles.truncate(file, offset);
      case 1 -> {
        Arrays.fill(bytes, offset & -512, Math.min((offset & -512) + 512, bytes.length), (byte) 0);
        Files.write(file, bytes);
      }
      default -> StoredFiles.flip(file, offset, 1 << random.nextInt(8));
    }

    try {
      List<String> recovered = ListEngine.recover(directory);
      assertThat(recovered.size()).isGreaterThanOrEqualTo(SYNCED);
      assertThat(recovered).isEqualTo(RECORDS.subList(0, recovered.size()));
    } catch (JournalException e) {
      assertThat(e).hasMessageContaining(file.toString());
      assertThat(file).isNotEqualTo(StoredFiles.of(directory).segment(4));
    }
  }
}
