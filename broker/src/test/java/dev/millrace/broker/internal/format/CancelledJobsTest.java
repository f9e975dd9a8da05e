package dev.millrace.broker.internal.format;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.broker.Broker;
import dev.millrace.broker.BrokerConnection;
import dev.millrace.broker.Commands;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * Format 1 stored cancelled jobs as failed ones. Version 0.1.0 made the fixture by running
 * cancellations.txt: it has the queues in a snapshot, in the log, and as DUMP payloads.
 */
class CancelledJobsTest {
  @TempDir Path directory;

  @BeforeEach
  void unzip() throws IOException {
    Fixture.unzip("format-1-cancellations.zip", directory);
  }

  @Test
  void theyOpenAsCancelledAndStaySo() {
    for (int start = 0; start < 2; start++) {
      try (Broker broker = Fixture.open(directory.resolve("data"));
          BrokerConnection connection = broker.connect()) {
        for (int database : List.of(Fixture.IN_SNAPSHOT, Fixture.IN_LOG)) {
          connection.call("SELECT", database);
          assertUpgraded(connection);
        }
      }
    }
  }

  @Test
  void theyAreRestoredAsCancelled() throws IOException {
    try (Broker broker = Fixture.open(directory.resolve("empty"))) {
      for (String queue : List.of("jobs", "eventless", "capped", "photos", "albums")) {
        broker.call("RESTORE", queue, 0, Files.readAllBytes(directory.resolve("dumps/" + queue)));
      }
      assertUpgraded(broker);
      assertThat(broker.call("QUEUE.RETRY", "jobs").asLong()).isEqualTo(3);
      assertThat(broker.call("JOB.RETRY", "jobs", "delayed").asLong()).isEqualTo(1);
      assertThat(ids(broker, "jobs", "delayed")).containsExactly("delayed");
    }
  }

  private static void assertUpgraded(Commands broker) {
    for (String queue : List.of("jobs", "eventless")) {
      assertThat(ids(broker, queue, "cancelled"))
          .containsExactly("delayed", "running", "backing-off");
    }
    assertThat(ids(broker, "jobs", "failed"))
        .containsExactly("last-attempt", "fatal", "grouped-fatal");
    assertThat(ids(broker, "eventless", "failed")).containsExactly("last-attempt", "fatal");
    assertThat(broker.call("QUEUE.INFO", "eventless").toString())
        .contains("\"total-failed\": 2, \"total-cancelled\": 3");
    // The log trims the oldest failed job, which was a cancelled one.
    assertThat(ids(broker, "capped", "failed")).containsExactly("second");
    assertThat(ids(broker, "capped", "cancelled")).containsExactly("third");
    assertThat(broker.call("JOB.CHILDREN", "albums", "album"))
        .hasToString("[0, [[\"photos\", \"beach\", \"cancelled\", \"cancelled\"]]]");
  }

  private static List<String> ids(Commands broker, String queue, String state) {
    return broker.call("JOB.LIST", queue, state).asList().get(1).asList().stream()
        .map(job -> job.asMap().get("id").asString())
        .toList();
  }
}
