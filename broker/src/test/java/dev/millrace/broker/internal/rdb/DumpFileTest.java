package dev.millrace.broker.internal.rdb;

import static dev.millrace.broker.TestBroker.run;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.broker.Broker;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class DumpFileTest {
  @TempDir Path directory;

  @Test
  void whatWasSavedComesBackWithItsQueues() {
    try (Broker broker = inMemory()) {
      run(broker, "CONFIG SET rdb-export-omit-queues yes");
      run(broker, "SET saved 1");
      run(broker, "JOB.ADD q payload");
      assertThat(run(broker, "SAVE")).isEqualTo("OK");
      assertThat(run(broker, "INFO persistence"))
          .contains("rdb_saves:1", "rdb_changes_since_last_save:0", "aof_rewrites:0");
      run(broker, "SET unsaved 1");
    }
    try (Broker broker = inMemory()) {
      assertThat(run(broker, "EXISTS saved q")).isEqualTo("2");
      assertThat(run(broker, "EXISTS unsaved")).isEqualTo("0");
      run(broker, "DEL q");
      assertThat(run(broker, "BGSAVE")).contains("started");
    }
    try (Broker broker = inMemory()) {
      assertThat(run(broker, "KEYS *")).isEqualTo("[\"saved\"]");
    }
    assertThat(directory.toFile().list()).containsExactly("dump.rdb");
  }

  @Test
  void aFailedSaveIsReportedAndLeavesNoDraft() throws IOException {
    try (Broker broker = inMemory()) {
      Files.createDirectories(directory.resolve("dump.rdb/obstacle"));
      assertThat(run(broker, "SAVE")).startsWith("-ERR");
      assertThat(run(broker, "INFO persistence")).contains("rdb_last_bgsave_status:err");
    }
    assertThat(directory.toFile().list()).containsExactly("dump.rdb");
  }

  private Broker inMemory() {
    return Broker.builder()
        .directory(directory)
        .config("appendonly", "no")
        .config("save", "")
        .build();
  }
}
