package dev.millrace.broker.format;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.broker.Broker;
import dev.millrace.broker.BrokerConnection;
import dev.millrace.broker.DataCheck;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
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
  void aSalvageOfItHoldsTheSame(@TempDir Path copy) throws IOException {
    Fixture.unzip("format-1.zip", directory);
    assertThat(DataCheck.salvage(directory, copy).isSound()).isTrue();
    assertReads(copy);
  }

  @Test
  void todaysBuildStoresTheSameData() throws IOException {
    Fixture.write(directory);
    assertReads(directory);
  }

  private static void assertReads(Path data) throws IOException {
    try (Broker broker = Fixture.open(data);
        BrokerConnection connection = broker.connect()) {
      for (int database : List.of(Fixture.IN_SNAPSHOT, Fixture.IN_LOG)) {
        connection.call("SELECT", database);
        for (String line : Fixture.lines("reads.txt")) {
          String[] sides = line.split(" => ", 2);
          assertThat(Fixture.run(connection, sides[0]))
              .as("database %d: %s", database, sides[0])
              .hasToString(sides[1]);
        }
      }
      connection.call("SELECT", 4);
      assertThat(connection.call("GET", "traveller").asString()).isEqualTo("here");
    }
  }
}
