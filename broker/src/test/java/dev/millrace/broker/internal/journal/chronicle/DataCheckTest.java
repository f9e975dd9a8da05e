package dev.millrace.broker.internal.journal.chronicle;

import static dev.millrace.broker.TestBroker.run;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.broker.Broker;
import dev.millrace.broker.DataCheck;
import dev.millrace.broker.journal.JournalException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Checking, salvaging and restoring, as an operator does them. */
class DataCheckTest {
  @TempDir Path data;
  @TempDir Path target;
  private JournalFiles files;

  @BeforeEach
  void locate() {
    files = StoredFiles.of(data);
  }

  /** Each command is one record. */
  private void session(String... lines) {
    try (Broker broker = Broker.open(data)) {
      for (String line : lines) {
        assertThat(run(broker, line)).doesNotStartWith("-");
      }
    }
  }

  private static String ask(Path directory, String line) {
    try (Broker broker = Broker.open(directory)) {
      return run(broker, line);
    }
  }

  @Test
  void aSoundDirectoryIsReadAndLeftAsItWas() throws IOException {
    session("SET a 1", "SAVE", "JOB.ADD jobs work", "SET brief 1 EX 100");
    Map<Path, Integer> before = StoredFiles.fingerprint(data);
    assertThat(DataCheck.of(data)).isEqualTo(new DataCheck(3, List.of(), List.of()));
    assertThat(StoredFiles.fingerprint(data)).isEqualTo(before);
  }

  @Test
  void aDamagedLogIsSalvagedUpToTheDamage() throws IOException {
    session("RPUSH list first", "SAVE", "RPUSH list second", "RPUSH list third", "LPOP list");
    session("SET later 1");
    int payload = StoredFiles.offsetOf(files.segment(2), "third");
    StoredFiles.flip(files.segment(2), payload, 1);
    Map<Path, Integer> before = StoredFiles.fingerprint(data);

    assertThatThrownBy(() -> Broker.open(data))
        .hasMessageContainingAll(files.segment(2) + " has no valid record at byte", "--salvage-to");
    DataCheck check = DataCheck.salvage(data, target);

    assertThat(check.damage()).singleElement().asString().contains(files.segment(2).toString());
    assertThat(check.losses()).containsExactly("the newest writes: records 3 to 5");
    assertThat(StoredFiles.fingerprint(data)).isEqualTo(before);
    assertThat(ask(target, "LRANGE list 0 -1")).isEqualTo("[\"first\", \"second\"]");
    assertThat(ask(target, "DBSIZE")).isEqualTo("1");
  }

  @Test
  void aKeyThatDamageCutsInTwoIsNamedAndLeftOut() throws IOException {
    try (Broker broker = Broker.open(data)) {
      broker.call("SET", "whole", 1);
      broker.call(
          "EVAL",
          "redis.call('SELECT', 1) for i = 1, 3000 do redis.call('RPUSH', 'long', i .. ('x'):rep(99)) end",
          0);
      broker.call("SAVE");
    }
    StoredFiles.truncate(files.snapshot(2), 200_000);

    DataCheck check = DataCheck.salvage(data, target);

    assertThat(check.losses())
        .containsExactly(
            "the key \"long\", which may be incomplete",
            "the keys in the rest of the snapshot, and every write since it was taken");
    assertThat(DataCheck.of(target)).isEqualTo(new DataCheck(1, List.of(), List.of()));
    assertThat(ask(target, "GET whole")).isEqualTo("\"1\"");
  }

  @Test
  void aLostWatermarkCostsNoRecord() throws IOException {
    session("SET a 1", "SET b 2");
    Files.writeString(files.watermark(), "something else altogether");
    DataCheck check = DataCheck.salvage(data, target);
    assertThat(check.damage()).singleElement().asString().contains("watermark");
    assertThat(check.losses()).singleElement().asString().startsWith("any records after 2");
    assertThat(ask(target, "MGET a b")).isEqualTo("[\"1\", \"2\"]");
  }

  @Test
  void aRecordThatCannotBeAppliedIsDamageAndIsLeftOutWhole() throws IOException {
    session("SET a 1");
    try (ListEngine engine = new ListEngine(data)) {
      // Sets b, then goes on with an operation that does not exist.
      engine.commit(engine.records().get(0).replace('a', 'b') + (char) 1);
    }
    assertThatThrownBy(() -> Broker.open(data))
        .isInstanceOf(JournalException.class)
        .hasMessageContainingAll(files.segment(2) + " has a record at byte", "cannot be applied");
    assertThat(DataCheck.salvage(data, target).losses())
        .containsExactly("the newest writes: records 2 to 2");
    assertThat(ask(target, "KEYS *")).isEqualTo("[\"a\"]");
  }

  @Test
  void refusesWhatItCannotCheckOrWouldOverwrite() {
    assertThatThrownBy(() -> DataCheck.of(data)).hasMessageContaining("holds no journal");
    assertThat(data).isEmptyDirectory();
    try (Broker broker = Broker.open(data)) {
      broker.call("SET", "a", 1);
      assertThatThrownBy(() -> DataCheck.of(data)).hasMessageContaining("is in use");
    }
    assertThatThrownBy(() -> DataCheck.salvage(data, data)).hasMessageContaining("is not empty");
  }

  @Test
  void aSnapshotCopiedUnderWritesRestores() throws IOException {
    AtomicBoolean copied = new AtomicBoolean();
    long acknowledged;
    try (Broker broker = Broker.open(data)) {
      CompletableFuture<Void> writer =
          CompletableFuture.runAsync(
              () -> {
                while (!copied.get()) {
                  broker.call(
                      "EVAL", "redis.call('RPUSH', 'list', redis.call('INCR', 'count'))", 0);
                }
              });
      try {
        ListEngine.await(() -> broker.call("LLEN", "list").asLong() > 5);
        acknowledged = broker.call("LLEN", "list").asLong();
        broker.call("SAVE");
        Files.createDirectory(StoredFiles.of(target).root());
        Files.copy(files.snapshot(2), StoredFiles.of(target).snapshot(2));
      } finally {
        copied.set(true);
        writer.join();
      }
    }
    assertThat(DataCheck.of(target).isSound()).isTrue();
    try (Broker restored = Broker.open(target)) {
      assertThat(restored.call("LLEN", "list").asLong())
          .isGreaterThanOrEqualTo(acknowledged)
          .isEqualTo(restored.call("INCR", "count").asLong() - 1);
      restored.call("SET", "after", "kept");
    }
    assertThat(ask(target, "GET after")).isEqualTo("\"kept\"");
  }

  @Test
  void aBackupInTheWrongPlaceDoesNotStartAnEmptyBroker() throws IOException {
    session("SET a 1", "SAVE");
    Files.copy(files.snapshot(2), target.resolve(files.snapshot(2).getFileName()));
    for (Path wrong : List.of(target, files.root())) {
      assertThatThrownBy(() -> Broker.open(wrong)).hasMessageContaining("they belong in");
    }
  }
}
