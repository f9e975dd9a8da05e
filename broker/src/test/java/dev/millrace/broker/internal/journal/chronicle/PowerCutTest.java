package dev.millrace.broker.internal.journal.chronicle;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.broker.Broker;
import dev.millrace.broker.internal.assembly.EngineAssembly;
import dev.millrace.broker.internal.journal.Journal;
import dev.millrace.broker.internal.journal.SyncPolicy;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Random;
import java.util.function.BiPredicate;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class PowerCutTest {
  @TempDir Path scratch;

  @Test
  @Timeout(1800)
  void recoveryGivesAPrefixWithEveryAcknowledgedRecord() throws IOException {
    simulate(
        Long.getLong("seed", 1), Integer.getInteger("powerCuts", 250), (operation, path) -> false);
  }

  @Test
  void aDirectoryMadeJustBeforeTheFirstStartSurvives() throws IOException {
    Path root = Files.createDirectory(scratch.resolve("root"));
    try (VolatileDisk disk = new VolatileDisk(root)) {
      disk.createDirectory(root.resolve("data"));
      try (ListEngine engine = new ListEngine(root.resolve("data"), SyncPolicy.ALWAYS, disk)) {
        engine.commit("acknowledged");
      }
      Random dice = new Random(1);
      for (int cut = 0; cut < 6; cut++) {
        Path remains = scratch.resolve("cut" + cut);
        disk.cut(dice).writeTo(remains);
        assertThat(ListEngine.recover(remains.resolve("data"))).containsExactly("acknowledged");
      }
    }
  }

  @Test
  void aSwitchToAlwaysProtectsTheNextWriteAndThoseBeforeIt() throws IOException {
    Path root = Files.createDirectory(scratch.resolve("root"));
    try (VolatileDisk disk = new VolatileDisk(root)) {
      Journal journal = new ChronicleJournal(root, SyncPolicy.NO, disk, ListEngine.SEGMENT_BYTES);
      try (Broker broker =
          Broker.builder()
              .config("appendfsync", "no")
              .customize(EngineAssembly.class, parts -> parts.journal(journal))
              .build()) {
        broker.call("RPUSH", "l", "before");
        broker.call("CONFIG", "SET", "appendfsync", "always");
        broker.call("RPUSH", "l", "after");
        Random dice = new Random(1);
        for (int cut = 0; cut < 4; cut++) {
          Path remains = scratch.resolve("cut" + cut);
          disk.cut(dice).writeTo(remains);
          try (Broker restarted = Broker.open(remains)) {
            assertThat(restarted.call("LRANGE", "l", 0, -1)).hasToString("[\"before\", \"after\"]");
          }
        }
      }
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {".*\\.cq4", "draft", "millrace-journal", "snapshot-blocks-.*"})
  void theSimulationNoticesAMissingForce(String namePattern) {
    assertThatThrownBy(
            () ->
                simulate(
                    1,
                    5000,
                    (operation, path) ->
                        operation == FaultyDisk.Operation.FORCE
                            && path.getFileName().toString().matches(namePattern)))
        .isInstanceOf(AssertionError.class)
        .hasMessageContaining("seed");
  }

  private void simulate(long firstSeed, int cuts, BiPredicate<FaultyDisk.Operation, Path> ignored)
      throws IOException {
    int checked = 0;
    for (long seed = firstSeed; checked < cuts; seed++) {
      checked += new PowerCuts(scratch, seed, ignored).simulate();
    }
  }
}
