package dev.millrace.broker.internal.journal.chronicle;

import static dev.millrace.broker.internal.journal.chronicle.ListEngine.await;
import static dev.millrace.broker.internal.journal.chronicle.SpillingBroker.MB;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.broker.Broker;
import dev.millrace.broker.BrokerException;
import dev.millrace.broker.internal.engine.Engine;
import dev.millrace.broker.internal.journal.StateImage;
import dev.millrace.broker.journal.JournalException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** The life of block files: how they come, outlast restarts and failures, and go. */
class BlockFilesTest {
  private static final int PER_MB = (int) (MB / Backlog.ITEM_BYTES);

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

  @Test
  void aSnapshotNamesBlocksAndARestartFindsThemAndThoseOfTheLog() {
    Broker broker = rig.start();
    Stream.of(Backlog.values()).forEach(kind -> kind.fill(broker, 0, PER_MB));
    broker.call("SAVE");
    assertThat(rig.info("aof_base_size")).isLessThan(MB);
    assertThat(rig.info("spilled_data")).isBetween(4 * MB, rig.info("block_files_size"));
    for (Backlog kind : Backlog.values()) {
      kind.fill(broker, PER_MB, 2 * PER_MB);
      kind.drain(broker, 0, 10);
    }

    rig.start();

    assertThat(rig.info("used_memory")).isLessThan(MB);
    Stream.of(Backlog.values()).forEach(kind -> kind.drain(rig.broker, 10, 2 * PER_MB));
    rig.broker.call("SAVE");
    assertThat(rig.blockFiles()).isEmpty();
  }

  @Test
  void aBrokerWithRoomMakesNoFile() {
    rig.settings.put("maxmemory", "0");
    Backlog.QUEUE.fill(rig.start(), 0, 2 * PER_MB);
    rig.broker.call("SAVE");

    assertThat(rig.blockFiles()).isEmpty();
    assertThat(rig.info("used_memory_spillable")).isBetween(MB, rig.info("used_memory"));
  }

  @Test
  void filesGoByThemselvesOnceTheirDataHasDrained() {
    Broker broker = rig.start();
    Backlog.LIST.fill(broker, 0, 20 * PER_MB);
    broker.call("SAVE");

    broker.call("LTRIM", "list", -1, -1);

    await(() -> rig.blockFileBytes() < MB);
    Backlog.LIST.drain(rig.start(), 20 * PER_MB - 1, 20 * PER_MB);
  }

  @Test
  void aFewScatteredValuesDoNotKeepTheirFiles() {
    Broker broker = rig.start();
    Backlog.STRINGS.fill(broker, 0, 24 * PER_MB);
    broker.call("SAVE");

    broker.call(
        "EVAL",
        "for n = 0, ARGV[1] do if n % 20 > 0 then redis.call('DEL', 'string:' .. n) end end",
        0,
        24 * PER_MB);

    await(() -> rig.blockFileBytes() < 2 * MB);
    for (int number = 0; number < 24 * PER_MB; number += 20) {
      if (number == 12 * 20) {
        rig.start();
      }
      Backlog.STRINGS.drain(rig.broker, number, number + 1);
    }
  }

  @Test
  void anOpenExportKeepsItsFiles() {
    Broker broker = rig.start();
    Backlog.LIST.fill(broker, 0, 3 * PER_MB);
    broker.call("SAVE");
    Engine engine = broker.unwrap(Engine.class);
    AtomicLong exportedBytes = new AtomicLong();

    try (StateImage export = engine.call(engine.keyspace()::freeze)) {
      broker.call("FLUSHALL");
      broker.call("SAVE");
      export.writeTo((record, length) -> exportedBytes.addAndGet(length));
    }

    assertThat(exportedBytes.get()).isGreaterThan(3 * MB);
    assertThat(rig.blockFiles()).isEmpty();
  }

  @ParameterizedTest
  @EnumSource(names = {"OPEN", "WRITE", "FORCE"})
  void blocksThatCannotBeWrittenStayInMemoryUntilTheyCan(FaultyDisk.Operation failing) {
    FaultyDisk disk = new FaultyDisk();
    rig.disk = disk;
    Broker broker = rig.start();
    disk.hook =
        (operation, path) -> {
          if (operation == failing && path.toString().contains("snapshot-blocks-")) {
            throw new IOException("Input/output error");
          }
        };
    Backlog.LIST.fill(broker, 0, 2 * PER_MB);
    assertThatThrownBy(() -> broker.call("SAVE")).hasMessageContaining("snapshot failed");
    assertThatThrownBy(() -> Backlog.LIST.fill(broker, 2 * PER_MB, 4 * PER_MB))
        .hasMessageStartingWith("OOM")
        .hasMessageContaining("Writing to the disk fails");
    int added = (int) broker.call("LLEN", "list").asLong();
    Backlog.LIST.drain(broker, 0, PER_MB);

    disk.heal();

    await(() -> rig.journal.status().snapshotCount() > 0);
    Backlog.LIST.fill(broker, added, 4 * PER_MB);
    Backlog.LIST.drain(rig.start(), PER_MB, 4 * PER_MB);
  }

  @Test
  void aFailedJournalIsRebuiltWithItsBlocks() {
    FaultyDisk disk = new FaultyDisk();
    rig.disk = disk;
    rig.settings.put("appendfsync", "always");
    Broker broker = rig.start();
    broker.call("CONFIG", "SET", "appendfsync", "always");
    Backlog.QUEUE.fill(broker, 0, 2 * PER_MB);
    broker.call("SAVE");
    Backlog.QUEUE.fill(broker, 2 * PER_MB, 3 * PER_MB);

    disk.fail(FaultyDisk.Operation.FORCE, ".cq4", "Input/output error");
    assertThatThrownBy(() -> broker.call("SET", "lost", 1)).isInstanceOf(BrokerException.class);
    disk.heal();

    await(() -> rig.journal.writeRefusal() == null);
    Backlog.QUEUE.drain(broker, 0, 3 * PER_MB);
  }

  @Test
  void aDamagedBlockFailsOnlyTheCommandsThatNeedItUntilItsFileIsPutBack() throws IOException {
    Backlog.STRINGS.fill(rig.start(), 0, 3 * PER_MB);
    rig.broker.call("CONFIG", "SET", "maxmemory", "1");
    rig.broker.call("SAVE");
    Path sound = Files.copy(rig.fileOf(7), directory.resolve("sound"));
    Path file = rig.flip(7);

    Broker broker = rig.start();

    assertThatThrownBy(() -> broker.call("GET", "string:7")).hasMessageContaining(file.toString());
    Backlog.STRINGS.drain(broker, 8, 3 * PER_MB);
    Files.delete(file);
    Files.move(sound, file);
    Backlog.STRINGS.drain(broker, 0, 8);
  }

  @Test
  void aMissingOrShortFileStopsTheStartWhichChangesNothing() throws IOException {
    Backlog.LIST.fill(rig.start(), 0, 3 * PER_MB);
    rig.broker.call("SAVE");
    rig.close();
    Path file = rig.fileOf(PER_MB);
    byte[] content = Files.readAllBytes(file);

    StoredFiles.truncate(file, content.length - 1);
    assertStartFails(file + " is missing, because that file is cut short");
    Files.delete(file);
    assertStartFails(file + " is missing, because that file is");

    Files.write(file, content);
    Backlog.LIST.drain(rig.start(), 0, 3 * PER_MB);
  }

  @Test
  void aMissingSnapshotCostsNoBlockFile() throws IOException {
    Backlog.LIST.fill(rig.start(), 0, 3 * PER_MB);
    rig.broker.call("SAVE");
    rig.close();

    Files.delete(StoredFiles.of(directory).snapshot(2));

    assertStartFails("no snapshot stands for it");
  }

  @Test
  void neitherRestartsNorFailedStartsPileFilesUp() throws IOException {
    Backlog.LIST.fill(rig.start(), 0, 8 * PER_MB);
    for (int i = 0; i < 3; i++) {
      rig.start();
      assertThat(rig.info("block_files_size")).isBetween(7 * MB, 9 * MB);
    }
    rig.close();
    Path segment = StoredFiles.of(directory).segment(1);
    StoredFiles.flip(segment, StoredFiles.offsetOf(segment, Backlog.mark(8 * PER_MB - 1)), 1);

    assertThatThrownBy(rig::start).isInstanceOf(JournalException.class);

    assertThat(rig.blockFiles()).isEmpty();
  }

  @Test
  void aStreamThatSpansManyRecordsOfASnapshotMovesAsItLoads() {
    rig.settings.put("maxmemory", "0");
    Backlog.STREAM.fill(rig.start(), 0, 3 * PER_MB);
    rig.broker.call("SAVE");
    rig.settings.put("maxmemory", "1mb");

    rig.start();

    assertThat(rig.info("spilled_data")).isGreaterThan(2 * MB);
  }

  @Test
  void dataThatWasStoredWithRoomLoadsWithLittle() {
    rig.settings.put("maxmemory", "0");
    Broker broker = rig.start();
    Stream.of(Backlog.values()).forEach(kind -> kind.fill(broker, 0, 4 * PER_MB));
    broker.call("SAVE");
    rig.settings.put("maxmemory", "1mb");

    rig.start();

    assertThat(rig.info("used_memory")).isLessThan(MB);
    // Otherwise the disk would hold the data twice, and each start would move it again.
    await(() -> rig.info("aof_base_size") < MB);
    rig.start();
    Stream.of(Backlog.values()).forEach(kind -> kind.drain(rig.broker, 0, 4 * PER_MB));
  }

  @Test
  @EnabledOnOs(OS.LINUX)
  void closingLeavesNoThreadAndNoOpenFile() throws IOException {
    List<Thread> before = blockThreads();
    Backlog.LIST.fill(rig.start(), 0, 3 * PER_MB);
    rig.broker.call("SAVE");
    Backlog.LIST.drain(rig.broker, 0, PER_MB);
    assertThat(blockThreads()).hasSize(before.size() + 2);

    rig.close();

    assertThat(blockThreads()).isEqualTo(before);
    try (Stream<Path> open = Files.list(Path.of("/proc/self/fd"))) {
      for (Path descriptor : open.toList()) {
        assertThat(descriptor.toFile().getCanonicalPath()).doesNotContain(directory.toString());
      }
    }
  }

  private static List<Thread> blockThreads() {
    return Thread.getAllStackTraces().keySet().stream()
        .filter(thread -> thread.getName().startsWith("millrace-blocks"))
        .toList();
  }

  private void assertStartFails(String finding) throws IOException {
    Map<Path, Integer> before = StoredFiles.fingerprint(directory);
    assertThatThrownBy(rig::start)
        .isInstanceOf(JournalException.class)
        .hasMessageContaining(finding);
    assertThat(StoredFiles.fingerprint(directory)).isEqualTo(before);
  }
}
