package dev.millrace.broker.internal.journal.chronicle;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.broker.Broker;
import dev.millrace.broker.DataCheck;
import dev.millrace.broker.Reply;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Checking, salvaging and backing up a directory that has block files. */
class BlockCheckTest {
  private static final int ITEMS = 200;
  private static final int DAMAGED = 100;

  @TempDir Path target;
  @TempDir Path directory;
  private SpillingBroker rig;

  @BeforeEach
  void prepare() {
    rig = new SpillingBroker(directory);
  }

  @AfterEach
  void close() {
    rig.close();
  }

  /** Leaves nearly all items in blocks that the snapshot names, and one more key in the log. */
  private void store(Backlog... kinds) {
    Broker broker = rig.start();
    Stream.of(kinds).forEach(kind -> kind.fill(broker, 0, ITEMS));
    broker.call("CONFIG", "SET", "maxmemory", "1");
    broker.call("SAVE");
    broker.call("CONFIG", "SET", "maxmemory", "0");
    broker.call("SET", "later", "kept");
    rig.close();
  }

  /** Gives the one loss, after checking that the key from the log is saved. */
  private String salvage(Path damagedFile) throws IOException {
    Map<Path, Integer> before = StoredFiles.fingerprint(directory);
    DataCheck check = DataCheck.of(directory);
    assertThat(check.damage()).singleElement().asString().contains(damagedFile.toString());
    assertThat(DataCheck.salvage(directory, target)).isEqualTo(check);
    assertThat(StoredFiles.fingerprint(directory)).isEqualTo(before);
    assertThat(DataCheck.of(target)).isEqualTo(new DataCheck(check.keys(), List.of(), List.of()));
    rig = new SpillingBroker(target);
    assertThat(rig.start().call("GET", "later").asString()).isEqualTo("kept");
    assertThat(check.losses()).hasSize(1);
    return check.losses().get(0);
  }

  @Test
  void aSoundDirectoryIsReadAndLeftAsItWas() throws IOException {
    store(Backlog.values());
    Map<Path, Integer> before = StoredFiles.fingerprint(directory);

    assertThat(DataCheck.of(directory))
        .isEqualTo(new DataCheck(2 * ITEMS + 4, List.of(), List.of()));
    assertThat(StoredFiles.fingerprint(directory)).isEqualTo(before);
  }

  @ParameterizedTest
  @EnumSource
  void aDamagedBlockCostsOnlyWhatItHolds(Backlog kind) throws IOException {
    store(kind);

    String loss = salvage(rig.flip(DAMAGED));

    Broker broker = rig.broker;
    int lostFrom = DAMAGED;
    int lostCount = 1;
    switch (kind) {
      case STRINGS -> assertThat(loss).isEqualTo("the key \"string:100\"");
      case HASHES -> assertThat(loss).isEqualTo("the key \"hash:100\"");
      case QUEUE ->
          assertThat(loss)
              .isEqualTo(
                  "of the key \"queue\", 1 waiting job after \"job99\" and before \"job101\"");
      case LIST -> {
        lostCount = ITEMS - (int) broker.call("LLEN", "list").asLong();
        lostFrom = Integer.parseInt(loss.replaceAll(".* at (\\d+) .*", "$1"));
        assertThat(loss)
            .isEqualTo(
                "of the key \"list\", the elements at %d to %d",
                lostFrom, lostFrom + lostCount - 1);
      }
      case STREAM -> {
        lostCount = ITEMS - (int) broker.call("XLEN", "stream").asLong();
        lostFrom = Integer.parseInt(loss.replaceAll(".* 1-(\\d+) .*", "$1"));
        assertThat(loss)
            .isEqualTo("of the key \"stream\", %d entries from 1-%d on", lostCount, lostFrom);
      }
    }
    assertThat(lostCount).isBetween(1, 8);
    kind.drain(broker, 0, lostFrom);
    kind.drain(broker, lostFrom + lostCount, ITEMS);
  }

  @Test
  void aGroupGoesOnWithoutItsLostJob() throws IOException {
    Broker broker = rig.start();
    for (int number = 0; number < ITEMS; number++) {
      String group = number == DAMAGED ? "alone" : "shared";
      broker.call("JOB.ADD", "queue", Backlog.payload(number), "GROUP", group);
    }
    store();

    assertThat(salvage(rig.flip(DAMAGED))).contains("1 grouped waiting job");

    Backlog.QUEUE.drain(rig.broker, 0, DAMAGED);
    Backlog.QUEUE.drain(rig.broker, DAMAGED + 1, ITEMS);
    assertThat(rig.broker.call("JOB.TAKE", "queue").asList()).isEmpty();
  }

  @Test
  void aParentGoesOnWithoutItsLostResult() throws IOException {
    Broker broker = rig.start();
    List<Object> flow = new ArrayList<>(List.of(1, "queue", "JOB", "queue", 0, "", "ID", "parent"));
    for (int number = 0; number < ITEMS; number++) {
      flow.addAll(List.of("JOB", "queue", 1, "", "ID", "child" + number));
    }
    broker.call("FLOW.ADD", flow.toArray());
    for (int number = 0; number < ITEMS; number++) {
      List<Reply> job = broker.call("JOB.TAKE", "queue").asList().get(0).asList();
      String result = Backlog.payload(number);
      broker.call(
          "JOB.DONE", "queue", job.get(0).asBytes(), job.get(1).asBytes(), "RESULT", result);
    }
    broker.call("QUEUE.CLEAN", "queue", "completed");
    store();

    assertThat(salvage(rig.flip(DAMAGED)))
        .endsWith("the result that \"parent\" holds of its child \"child100\"");

    Reply taken = rig.broker.call("JOB.TAKE", "queue").asList().get(0);
    assertThat(taken.asList().get(0).asString()).isEqualTo("parent");
  }

  @Test
  void aListThatLayWhollyInAMissingFileIsLeftOut() throws IOException {
    rig.settings.put("spill-to-disk", "always");
    rig.start().call("RPUSH", "list", Backlog.payload(DAMAGED));
    rig.broker.call("SAVE");
    rig.broker.call("SET", "later", "kept");
    rig.close();
    Path file = rig.fileOf(DAMAGED);
    Files.delete(file);

    assertThat(salvage(file)).isEqualTo("the key \"list\"");
    assertThat(rig.broker.call("DBSIZE").asLong()).isOne();
  }

  @Test
  void aBackupOfLinksOutlastsTheFilesThatItWasMadeOf() throws IOException {
    Broker broker = rig.start();
    Stream.of(Backlog.values()).forEach(kind -> kind.fill(broker, 0, 50));
    broker.call("SAVE");
    Backlog.LIST.fill(broker, 50, ITEMS);

    link(rig.snapshotFiles());
    broker.call("FLUSHALL");
    broker.call("SAVE");

    assertThat(DataCheck.of(target).isSound()).isTrue();
    try (Broker restored = Broker.open(target)) {
      Stream.of(Backlog.values()).forEach(kind -> kind.drain(restored, 0, 50));
      assertThat(restored.call("LLEN", "list").asLong()).isZero();
    }
  }

  @Test
  void aBackupWithoutItsBlockFilesFailsLoudly() throws IOException {
    store(Backlog.LIST);
    link(List.of(StoredFiles.of(directory).snapshot(2)));

    assertThat(DataCheck.of(target).damage())
        .singleElement()
        .asString()
        .contains("snapshot-blocks-");
    assertThatThrownBy(() -> Broker.open(target)).hasMessageContaining("snapshot-blocks-");
  }

  @Test
  void aBackupWithoutItsSnapshotFailsLoudly() throws IOException {
    store(Backlog.LIST);
    link(rig.blockFiles());

    assertThatThrownBy(() -> DataCheck.of(target)).hasMessageContaining("no journal or snapshot");
    assertThatThrownBy(() -> Broker.open(target)).hasMessageContaining("snapshot that names them");
    assertThat(new SpillingBroker(target).blockFiles()).isNotEmpty();
  }

  private void link(List<Path> files) throws IOException {
    Path root = Files.createDirectory(StoredFiles.of(target).root());
    for (Path file : files) {
      Files.createLink(root.resolve(file.getFileName()), file);
    }
  }
}
