package dev.millrace.cluster.node;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.broker.Broker;
import dev.millrace.cluster.TestCluster;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.zip.ZipEntry;
import java.util.zip.ZipInputStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Opens the directories of three nodes that release 0.1.0 wrote. */
class StoredClusterTest {
  private final StoredPorts ports = new StoredPorts();

  @TempDir Path directory;

  @Test
  void formatOneOpensWholeAndIsMarkedAsFormatTwo() throws IOException {
    unzip("format-1.zip");
    try (TestCluster cluster =
        TestCluster.reopen(directory, ports.clientPorts(), ports.clusterPorts())) {
      Broker leader = cluster.leaderOf("any").broker();
      for (String queue : List.of("in-snapshot", "in-log")) {
        Map.of("done", "completed", "cancelled", "cancelled", "waiting", "waiting")
            .forEach(
                (id, state) ->
                    assertThat(leader.call("JOB.GET", queue, id).asMap().get("state").asString())
                        .isEqualTo(state));
        assertThat(leader.call("SCHEDULE.LIST", queue).toString()).contains("yearly");
        assertThat(leader.call("JOB.TAKE", queue).asList()).hasSize(1);
      }

      cluster.stop(2);
      Path contents = directory.resolve("node-2/millrace-node/node.json");
      Files.writeString(contents, Files.readString(contents).replace("format\":2", "format\":3"));
      assertThatThrownBy(() -> cluster.start(2)).hasMessageContaining("has format version 3");
    }
  }

  private void unzip(String name) throws IOException {
    try (ZipInputStream zip = new ZipInputStream(getClass().getResourceAsStream(name))) {
      for (ZipEntry entry = zip.getNextEntry(); entry != null; entry = zip.getNextEntry()) {
        Path file = directory.resolve(entry.getName());
        Files.createDirectories(file.getParent());
        Files.write(file, ports.replaceIn(entry.getName(), zip.readAllBytes()));
      }
    }
  }
}
