package dev.millrace.broker.internal.format;

import static java.nio.ByteOrder.LITTLE_ENDIAN;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.broker.Broker;
import dev.millrace.broker.BrokerConnection;
import dev.millrace.broker.DataCheck;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Data that an earlier build stored must go on reading the same. */
class StoredFormatTest {
  @TempDir Path directory;

  @Test
  void formatOneStillOpens() throws IOException {
    Fixture.unzip("format-1.zip", directory);
    assertReads(directory);
  }

  @Test
  void formatTwoStillOpens() throws IOException {
    Fixture.unzip("format-2.zip", directory);
    assertReads(directory);
    assertAdditions(directory);
  }

  @Test
  void aSalvageOfFormatOneHoldsTheSame(@TempDir Path copy) throws IOException {
    Fixture.unzip("format-1.zip", directory);
    assertThat(DataCheck.salvage(directory, copy).isSound()).isTrue();
    assertReads(copy);
  }

  @Test
  void todaysBuildStoresTheSameData() throws IOException {
    Fixture.write(directory);
    assertReads(directory);
    assertAdditions(directory);
  }

  @Test
  void whatFormatOneWroteUnderAnotherEpochOfChronicleOpens() throws IOException {
    Fixture.unzip("format-1-other-epoch.zip", directory);
    for (int start = 0; start < 2; start++) {
      try (Broker broker = Broker.open(directory)) {
        assertHasTheReleasedQueue(broker);
        assertThat(broker.call("INCR", "starts").asLong()).isEqualTo(start + 1);
      }
    }
  }

  @Test
  void aPayloadOfFormatOneIsRestoredAndDumpedInFormatTwo() throws IOException {
    try (Broker broker = Broker.inMemory()) {
      broker.call("RESTORE", "jobs", 0, Fixture.bytes("format-1.dump"));
      assertHasTheReleasedQueue(broker);
      byte[] payload = broker.call("DUMP", "jobs").asBytes();
      assertThat(ByteBuffer.wrap(payload).order(LITTLE_ENDIAN).getShort(payload.length - 10))
          .isEqualTo((short) 902);
    }
  }

  @Test
  void anExportOfFormatOneIsImportedAndOneOfANewerFormatIsNamed() throws IOException {
    byte[] export = Fixture.bytes("format-1.rdb");
    byte[] newer = export.clone();
    newer["MILLRC90".length()] = '3';
    Files.write(directory.resolve("dump.rdb"), newer);
    assertThatThrownBy(() -> Broker.open(directory))
        .hasMessageContaining("MILLRC903, is newer than that of this Millrace");

    Files.write(directory.resolve("dump.rdb"), export);
    try (Broker broker = Broker.open(directory)) {
      assertHasTheReleasedQueue(broker);
    }
  }

  /** Each job's id is the state that release 0.1.0 left it in. */
  private static void assertHasTheReleasedQueue(Broker broker) {
    Map.of("done", "completed", "cancelled", "cancelled", "waiting", "waiting")
        .forEach(
            (id, state) ->
                assertThat(broker.call("JOB.GET", "jobs", id).asMap().get("state").asString())
                    .isEqualTo(state));
    assertThat(broker.call("SCHEDULE.LIST", "jobs").toString()).contains("yearly");
  }

  private static void assertReads(Path data) throws IOException {
    try (Broker broker = Fixture.open(data);
        BrokerConnection connection = broker.connect()) {
      assertReplies(connection, "reads.txt", List.of(Fixture.IN_SNAPSHOT, Fixture.IN_LOG));
      connection.call("SELECT", 4);
      assertThat(connection.call("GET", "traveller").asString()).isEqualTo("here");
    }
  }

  private static void assertAdditions(Path data) throws IOException {
    try (Broker broker = Fixture.open(data);
        BrokerConnection connection = broker.connect()) {
      assertReplies(
          connection,
          "reads-2.txt",
          List.of(Fixture.ADDITIONS_IN_SNAPSHOT, Fixture.ADDITIONS_IN_LOG));
    }
  }

  private static void assertReplies(
      BrokerConnection connection, String reads, List<Integer> databases) throws IOException {
    for (int database : databases) {
      connection.call("SELECT", database);
      for (String line : Fixture.lines(reads)) {
        String[] sides = line.split(" => ", 2);
        assertThat(Fixture.run(connection, sides[0]))
            .as("database %d: %s", database, sides[0])
            .hasToString(sides[1]);
      }
    }
  }
}
