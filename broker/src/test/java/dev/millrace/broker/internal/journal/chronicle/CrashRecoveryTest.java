package dev.millrace.broker.internal.journal.chronicle;

import static dev.millrace.broker.internal.journal.chronicle.ListEngine.recover;
import static dev.millrace.broker.internal.journal.chronicle.ListEngine.text;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.broker.internal.disk.LocalDisk;
import dev.millrace.broker.internal.journal.SyncPolicy;
import dev.millrace.broker.journal.JournalException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class CrashRecoveryTest {
  @TempDir Path directory;
  @TempDir Path copies;

  /** The files that a killed broker leaves, with one synced record and two that are not. */
  private Path killedWithUnsyncedTail() throws IOException {
    try (ListEngine engine = new ListEngine(directory, SyncPolicy.NO, new LocalDisk())) {
      engine.commit("synced");
    }
    try (ListEngine engine = new ListEngine(directory, SyncPolicy.NO, new LocalDisk())) {
      engine.commit("first", text(1, 130_000) + "middle" + text(2, 9000));
      return StoredFiles.copy(directory, copies);
    }
  }

  private void writeThreeSegments() {
    for (String record : List.of("first", "second", "third")) {
      try (ListEngine engine = new ListEngine(directory)) {
        engine.commit(record);
      }
    }
  }

  @Test
  void unsyncedRecordsSurviveAKill() throws IOException {
    assertThat(recover(killedWithUnsyncedTail())).hasSize(3);
  }

  @Test
  void aTornRecordIsDroppedWholeAndTheLogGoesOn() throws IOException {
    Path killed = killedWithUnsyncedTail();
    Path segment = StoredFiles.of(killed).segment(2);
    StoredFiles.truncate(segment, StoredFiles.offsetOf(segment, "middle") + 5000);
    try (ListEngine engine = new ListEngine(killed)) {
      engine.commit("later");
    }
    assertThat(recover(killed)).containsExactly("synced", "first", "later");
  }

  @Test
  void recordsAfterATornOneNeverComeBack() throws IOException {
    Path killed = killedWithUnsyncedTail();
    Path segment = StoredFiles.of(killed).segment(2);
    StoredFiles.flip(segment, StoredFiles.offsetOf(segment, "first"), 1);
    try (ListEngine engine = new ListEngine(killed)) {
      engine.commit("later");
    }
    assertThat(recover(killed)).containsExactly("synced", "later");
  }

  @Test
  void damageToASyncedRecordNamesFilePositionAndWayOutAndChangesNothing() throws IOException {
    writeThreeSegments();
    Path segment = StoredFiles.of(directory).segment(3);
    int payload = StoredFiles.offsetOf(segment, "third");
    StoredFiles.flip(segment, payload, 1);
    assertThatThrownBy(() -> recover(directory))
        .isInstanceOf(JournalException.class)
        .hasMessageContainingAll(segment.toString(), "at byte " + (payload - 21), "backup");
    StoredFiles.flip(segment, payload, 1);
    assertThat(recover(directory)).containsExactly("first", "second", "third");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "segment-000000000001",
        "segment-000000000002",
        "segment-000000000002/19700101F.cq4",
        "segment-000000000003",
        "watermark"
      })
  void aMissingFileStopsTheStart(String name) throws IOException {
    writeThreeSegments();
    StoredFiles.delete(StoredFiles.of(directory).root().resolve(name));
    assertThatThrownBy(() -> recover(directory))
        .isInstanceOf(JournalException.class)
        .hasMessageContainingAll(name, "is missing");
  }

  @Test
  void aDamagedWatermarkStopsTheStart() throws IOException {
    writeThreeSegments();
    Path watermark = StoredFiles.of(directory).watermark();
    int inTheSequence = 12;
    StoredFiles.flip(watermark, inTheSequence, 1);
    assertThatThrownBy(() -> recover(directory))
        .isInstanceOf(JournalException.class)
        .hasMessageContaining(watermark + " fails its checksum");
  }

  @Test
  void aMissingSnapshotStopsTheStart() throws IOException {
    try (ListEngine engine = new ListEngine(directory)) {
      engine.commit("a");
      assertThat(engine.snapshot()).isTrue();
    }
    Files.delete(StoredFiles.of(directory).snapshot(2));
    assertThatThrownBy(() -> recover(directory)).hasMessageContaining("no snapshot stands for it");
  }

  @Test
  void aKillBeforeAnyFileOperationLosesNothingAcknowledged() throws IOException {
    record Kill(Path files, int acknowledged) {}
    List<Kill> kills = new ArrayList<>();
    List<String> records = IntStream.range(0, 8).mapToObj(i -> text(i, 50_000)).toList();
    AtomicInteger acknowledged = new AtomicInteger();
    FaultyDisk disk = new FaultyDisk();
    disk.serial = true;
    disk.hook =
        (operation, path) -> {
          if (operation != FaultyDisk.Operation.WRITE && operation != FaultyDisk.Operation.OPEN) {
            int before = acknowledged.get();
            kills.add(
                new Kill(StoredFiles.copy(directory, copies.resolve("" + kills.size())), before));
          }
        };
    for (List<String> run : List.of(records.subList(0, 6), records.subList(6, 8))) {
      try (ListEngine engine = new ListEngine(directory, SyncPolicy.ALWAYS, disk)) {
        for (String record : run) {
          engine.commit(record);
          if (acknowledged.incrementAndGet() % 3 == 1) {
            assertThat(engine.snapshot()).isTrue();
          }
        }
      }
    }

    assertThat(kills).hasSizeGreaterThan(40);
    for (Kill kill : kills) {
      List<String> recovered = recover(kill.files);
      assertThat(recovered.size()).isGreaterThanOrEqualTo(kill.acknowledged);
      assertThat(recovered).isEqualTo(records.subList(0, recovered.size()));
      JournalFiles files = StoredFiles.of(kill.files);
      assertThat(files.draft()).doesNotExist();
      assertThat(files.snapshotNumbers()).hasSizeLessThan(2);
      assertThat(files.segmentNumbers()).hasSizeLessThan(5);
    }
  }
}
