package dev.millrace.broker.internal.journal.chronicle;

import static dev.millrace.broker.internal.journal.chronicle.ListEngine.await;
import static dev.millrace.broker.internal.journal.chronicle.ListEngine.recover;
import static dev.millrace.broker.internal.journal.chronicle.ListEngine.text;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.broker.internal.journal.Durability;
import dev.millrace.broker.internal.journal.SyncPolicy;
import dev.millrace.broker.journal.JournalException;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class DiskFailureTest {
  @TempDir Path directory;
  private final FaultyDisk disk = new FaultyDisk();

  private void failForces() {
    disk.fail(FaultyDisk.Operation.FORCE, ".cq4", "Input/output error");
  }

  private void healAndAwaitWrites(ListEngine engine) {
    disk.heal();
    await(() -> engine.journal.writeRefusal() == null);
  }

  @Test
  void aFailedForceLosesPendingRecordsForGoodAndResetsTheState() {
    try (ListEngine engine = new ListEngine(directory, SyncPolicy.ALWAYS, disk)) {
      long kept = engine.append("kept");
      assertThat(engine.settled(kept)).isEqualTo(Durability.DURABLE);
      failForces();
      long lost;
      synchronized (engine) {
        lost = engine.append("lost");
        assertThat(engine.settled(lost)).isEqualTo(Durability.LOST);
        assertThat(engine.barrier()).isEqualTo(Durability.LOST);
        assertThat(engine.journal.writeRefusal()).contains("Input/output error");
      }
      await(() -> engine.barrier() == Durability.DURABLE);
      assertThat(engine.records()).containsExactly("kept");
      assertThat(engine.journal.writeRefusal()).isNotNull();

      healAndAwaitWrites(engine);
      engine.commit("later");
      assertThat(engine.journal.durability(lost)).isEqualTo(Durability.LOST);
      assertThat(engine.journal.durability(kept)).isEqualTo(Durability.DURABLE);
    }
    assertThat(recover(directory)).containsExactly("kept", "later");
  }

  @Test
  void underEverysecAFailedForceKeepsAcknowledgedRecordsAndWritesThemAgain() {
    try (ListEngine engine = new ListEngine(directory, SyncPolicy.EVERYSEC, disk)) {
      failForces();
      engine.commit("acknowledged");
      await(() -> engine.rebuilds.get() > 1);
      assertThat(engine.records()).containsExactly("acknowledged");
      Set<Path> written = Collections.synchronizedSet(new HashSet<>());
      AtomicBoolean rewritten = new AtomicBoolean();
      disk.hook =
          (operation, path) -> {
            if (operation == FaultyDisk.Operation.WRITE) {
              written.add(path);
            } else if (operation == FaultyDisk.Operation.FORCE
                && path.equals(StoredFiles.of(directory).segment(1))) {
              if (!written.contains(path)) {
                throw new IOException("Input/output error");
              }
              rewritten.set(true);
            }
          };
      await(() -> engine.journal.writeRefusal() == null);
      assertThat(rewritten).isTrue();
      engine.commit("later");
    }
    assertThat(recover(directory)).containsExactly("acknowledged", "later");
  }

  @Test
  void aFullDiskRefusesWritesBeforeAnyIsLostAndRecovers() {
    List<String> written;
    try (ListEngine engine = new ListEngine(directory, SyncPolicy.ALWAYS, disk)) {
      disk.fill();
      engine.commit(text(1, 200_000));
      await(() -> engine.journal.writeRefusal() != null);
      assertThat(engine.journal.writeRefusal()).contains("No space left on device");
      engine.commit("a write that was already running");

      healAndAwaitWrites(engine);
      engine.commit(text(2, 1_000_000));
      assertThat(engine.rebuilds).hasValue(1);
      written = engine.records();
    }
    assertThat(recover(directory)).isEqualTo(written);
  }

  @ParameterizedTest
  @EnumSource
  void readsWorkAgainAfterARecordThatDidNotFit(SyncPolicy policy) {
    try (ListEngine engine = new ListEngine(directory, policy, disk)) {
      engine.commit("kept");
      disk.fill();
      for (String record : List.of(text(1, 2_000_000), "appended while writes are refused")) {
        assertThat(engine.settled(engine.append(record))).isEqualTo(Durability.LOST);
        await(() -> engine.barrier() == Durability.DURABLE);
        assertThat(engine.records()).containsExactly("kept");
        assertThat(engine.journal.writeRefusal()).contains("No space left on device");
      }
      healAndAwaitWrites(engine);
      engine.commit("later");
    }
    assertThat(recover(directory)).containsExactly("kept", "later");
  }

  @Test
  void aBrokerStartsForReadingOnAFullDisk() {
    try (ListEngine engine = new ListEngine(directory)) {
      engine.commit("kept");
    }
    disk.fill();
    try (ListEngine engine = new ListEngine(directory, SyncPolicy.ALWAYS, disk)) {
      assertThat(engine.records()).containsExactly("kept");
      assertThat(engine.barrier()).isEqualTo(Durability.DURABLE);
      assertThat(engine.journal.writeRefusal()).contains("No space left on device");
      healAndAwaitWrites(engine);
      engine.commit("later");
    }
    assertThat(recover(directory)).containsExactly("kept", "later");
  }

  @Test
  void aSnapshotOfLostRecordsIsNotPublished() {
    try (ListEngine engine = new ListEngine(directory, SyncPolicy.ALWAYS, disk)) {
      engine.commit("kept");
      await(() -> engine.journal.status().unsyncedBytes() == 0);
      AtomicBoolean draftForced = new AtomicBoolean();
      disk.hook =
          (operation, path) -> {
            if (operation == FaultyDisk.Operation.FORCE && path.endsWith("draft")) {
              draftForced.set(true);
            } else if (operation == FaultyDisk.Operation.FORCE
                && path.equals(StoredFiles.of(directory).segment(1))) {
              await(draftForced::get);
              throw new IOException("Input/output error");
            }
          };
      engine.append("lost");
      assertThat(engine.snapshot()).isFalse();
      healAndAwaitWrites(engine);
      assertThat(engine.records()).containsExactly("kept");
    }
    assertThat(recover(directory)).containsExactly("kept");
  }

  @ParameterizedTest
  @EnumSource
  void aResetRebuildsTheStateFromWhatWasAcknowledged(SyncPolicy policy) {
    try (ListEngine engine = new ListEngine(directory, policy, disk)) {
      engine.commit("kept");
      synchronized (engine) {
        engine.journal.reset(new IllegalStateException("half a command"));
        assertThat(engine.barrier()).isEqualTo(Durability.LOST);
      }
      await(() -> engine.journal.writeRefusal() == null);
      engine.commit("later");
      assertThat(engine.rebuilds).hasValue(2);
    }
    assertThat(recover(directory)).containsExactly("kept", "later");
  }

  @Test
  void closeReportsAcknowledgedRecordsThatItCannotForce() {
    ListEngine engine = new ListEngine(directory, SyncPolicy.NO, disk);
    engine.commit("a");
    failForces();
    assertThatThrownBy(engine::close)
        .isInstanceOf(JournalException.class)
        .hasMessageContaining("Input/output error");
    engine.close();
    assertThat(recover(directory)).containsExactly("a");
  }
}
