package dev.millrace.broker.internal.handler.admin;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.broker.Broker;
import java.nio.file.Path;
import java.util.concurrent.locks.LockSupport;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class SnapshotsTest {
  @Test
  void saveAnswersOnceItsSnapshotIsWritten(@TempDir Path directory) {
    try (Broker broker = Broker.open(directory)) {
      broker.call("MSET", "a", 1, "b", 2);
      assertThat(persistence(broker)).contains("rdb_changes_since_last_save:2", "rdb_saves:0");
      assertThat(broker.call("SAVE")).hasToString("OK");
      assertThat(persistence(broker)).contains("rdb_changes_since_last_save:0", "rdb_saves:1");
      broker.call("BGSAVE");
      broker.call("BGREWRITEAOF");
      while (!persistence(broker).contains("rdb_saves:3")) {
        LockSupport.parkNanos(100_000);
      }
    }
  }

  @Test
  void waitaofForcesAJournalThatWouldNeverBeForced(@TempDir Path directory) {
    try (Broker broker =
        Broker.builder().directory(directory).config("appendfsync", "no").build()) {
      for (int round = 0; round < 3; round++) {
        broker.call("SET", "a", round);
        assertThat(persistence(broker)).doesNotContain("aof_unsynced_bytes:0");
        assertThat(broker.call("WAITAOF", 0, 0, 0)).hasToString("[0, 0]");
        assertThat(broker.call("WAITAOF", 1, 0, 0)).hasToString("[1, 0]");
        while (!persistence(broker).contains("aof_unsynced_bytes:0")) {
          LockSupport.parkNanos(100_000);
        }
      }
    }
  }

  private static String persistence(Broker broker) {
    return broker.call("INFO", "persistence").asString();
  }
}
