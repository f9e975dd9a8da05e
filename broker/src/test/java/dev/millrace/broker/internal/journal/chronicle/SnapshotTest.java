package dev.millrace.broker.internal.journal.chronicle;

import static dev.millrace.broker.internal.journal.chronicle.ListEngine.await;
import static dev.millrace.broker.internal.journal.chronicle.ListEngine.recover;
import static dev.millrace.broker.internal.journal.chronicle.ListEngine.text;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.broker.internal.journal.JournalStatus;
import dev.millrace.broker.internal.journal.SyncPolicy;
import java.io.IOException;
import java.nio.file.Path;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class SnapshotTest {
  @TempDir Path directory;
  private final FaultyDisk disk = new FaultyDisk();

  @ParameterizedTest
  @EnumSource
  void aSnapshotReplacesOlderSegmentsAndSnapshots(SyncPolicy policy) throws IOException {
    String large = text(1, 700_000);
    try (ListEngine engine = new ListEngine(directory, policy, disk)) {
      engine.commit("a");
      assertThat(engine.snapshot()).isTrue();
      engine.commit(large);
      assertThat(engine.snapshot()).isTrue();
      assertThat(engine.snapshot()).isTrue();
      JournalStatus status = engine.journal.status();
      assertThat(status.snapshotCount()).isEqualTo(3);
      assertThat(status.snapshotBytes()).isBetween(700_000L, 701_000L);
      assertThat(status.logBytes()).isZero();
      engine.commit("b");
    }
    assertThat(StoredFiles.of(directory).snapshotNumbers()).containsExactly(3L);
    assertThat(StoredFiles.of(directory).segmentNumbers()).containsExactly(3L);
    assertThat(recover(directory)).containsExactly("a", large, "b");
  }

  @Test
  void commitsGoOnWhileASnapshotIsWritten() {
    try (ListEngine engine = new ListEngine(directory)) {
      engine.commit("before");
      CompletableFuture<Void> gate = new CompletableFuture<>();
      engine.beforeImageRecord = gate::join;
      assertThat(engine.journal.startSnapshot()).isTrue();
      await(() -> engine.openImages.get() == 1);
      engine.commit("during");
      boolean startedAnother = engine.journal.startSnapshot();
      gate.complete(null);
      assertThat(startedAnother).isFalse();
      await(() -> engine.journal.status().snapshotCount() == 1);
    }
    assertThat(recover(directory)).containsExactly("before", "during");
  }

  @Test
  void aFailedSnapshotLosesNothingAndIsRetried(@TempDir Path copy) throws IOException {
    disk.serial = true;
    try (ListEngine engine = new ListEngine(directory, SyncPolicy.ALWAYS, disk)) {
      engine.commit("a");
      disk.fail(FaultyDisk.Operation.FORCE, "draft", "Input/output error");
      assertThat(engine.snapshot()).isFalse();
      engine.commit("b");
      synchronized (disk) {
        StoredFiles.copy(directory, copy);
      }
      assertThat(recover(copy)).containsExactly("a", "b");
      disk.heal();
      await(() -> engine.journal.status().snapshotCount() == 1);
      assertThat(engine.openImages).hasValue(0);
    }
    assertThat(recover(directory)).containsExactly("a", "b");
  }

  @Test
  void closeAbandonsASnapshot() throws IOException {
    ListEngine engine = new ListEngine(directory);
    engine.commit(text(1, 1_000_000));
    Thread closer = new Thread(engine::close);
    engine.beforeImageRecord = () -> await(() -> closer.getState() == Thread.State.WAITING);
    assertThat(engine.journal.startSnapshot()).isTrue();
    await(() -> engine.openImages.get() == 1);
    closer.start();
    await(() -> !closer.isAlive());

    assertThat(engine.openImages).hasValue(0);
    assertThat(StoredFiles.of(directory).snapshotNumbers()).isEmpty();
    assertThat(StoredFiles.of(directory).draft()).doesNotExist();
    assertThat(recover(directory)).isEqualTo(engine.records());
  }
}
