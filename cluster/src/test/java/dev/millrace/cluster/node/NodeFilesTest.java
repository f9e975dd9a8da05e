package dev.millrace.cluster.node;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.cluster.TestCluster;
import dev.millrace.cluster.TestJvm;
import dev.millrace.cluster.cli.ClusterCommand;
import dev.millrace.cluster.rpc.ClusterKey;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.DisabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;

/** The files that a node refuses to start on, or does not read. */
class NodeFilesTest {
  @TempDir Path directory;

  @Test
  void aNodeThatHasLostTheLogOfAShardOrOfTheCatalogDoesNotStart() throws IOException {
    try (TestCluster cluster = new TestCluster(directory, 1, Map.of())) {
      cluster.stop(2);
      List<Path> groups;
      try (Stream<Path> files = Files.walk(directory.resolve("node-2"))) {
        groups = files.filter(file -> file.endsWith("watermark")).map(Path::getParent).toList();
      }

      List<String> refusals = new ArrayList<>();
      for (Path group : groups) {
        Path lost = Files.move(group, directory.resolve("lost"));
        assertThatThrownBy(() -> cluster.start(2))
            .satisfies(failure -> refusals.add(failure.getMessage().replaceAll(" from .*", "")));
        Files.move(lost, group);
      }

      assertThat(refusals)
          .containsExactlyInAnyOrder(
              "The log of shard 1 is missing", "The log of the catalog is missing");
    }
  }

  @Test
  void aNodeNamesTheFilesOfRedisThatItDoesNotRead() throws Exception {
    Path dump = Files.createFile(directory.resolve("dump.rdb"));
    Path aof = Files.createDirectory(directory.resolve("appendonlydir"));

    // It has no key, so it ends by itself after the warnings.
    TestJvm node =
        TestJvm.run(
            directory, ClusterCommand.class.getName(), "node", "--dir", directory.toString());

    assertThat(node.output())
        .contains(dump + " is not read", aof + " is not read", "millrace-cluster import");
  }

  @Test
  @DisabledOnOs(OS.WINDOWS)
  void aKeyThatOthersCanReadOrReplaceIsRefused() throws IOException {
    Path file = directory.resolve("cluster.key");
    ClusterKey.readOrCreate(file);

    for (String mode : List.of("rw----r--", "rw--w----")) {
      Files.setPosixFilePermissions(file, PosixFilePermissions.fromString(mode));
      assertThatThrownBy(() -> ClusterKey.read(file))
          .hasMessageContaining(file + " is open to other users");
    }
  }
}
