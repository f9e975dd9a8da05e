package dev.millrace.cluster.node;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.cluster.TestCluster;
import dev.millrace.server.TestServer;
import dev.millrace.server.Wire;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What {@code redis-cli --rdb} gets from a replica. */
class ExportTest {
  @Test
  void aReplicaExportsItsDataOrAnErrorButNeverAnEmptyFile(@TempDir Path directory)
      throws IOException {
    try (TestCluster cluster = new TestCluster(directory, 1, Map.of())) {
      Replica leader = cluster.leaderOf("a");
      leader.broker().call("SET", "a", "kept-value");
      assertThat(export(leader)).contains("kept-value");

      int first = cluster.indexOf(leader);
      int second = (first + 1) % 3;
      int third = (first + 2) % 3;
      Replica follower = cluster.node(third).replicas().get(0);
      TestServer.await(
          () -> follower.journal().hasLoaded() && follower.broker().call("DBSIZE").asLong() == 1);
      cluster.kill(first);
      cluster.kill(second);
      assertThat(export(follower)).contains("kept-value");

      cluster.kill(third);
      cluster.start(third);
      Replica restarted = cluster.node(third).replicas().get(0);
      try (Wire wire = askForExport(restarted)) {
        assertThat(wire.readLine()).startsWith("-LOADING This replica has not loaded its data");
      }

      cluster.start(first);
      cluster.leaderOf("a");
      TestServer.await(restarted.journal()::hasLoaded);
      assertThat(export(restarted)).contains("kept-value");
    }
  }

  private static String export(Replica replica) throws IOException {
    try (Wire wire = askForExport(replica)) {
      return wire.readToEnd();
    }
  }

  private static Wire askForExport(Replica replica) throws IOException {
    return new Wire(replica.ports().plain())
        .send("REPLCONF capa eof\r\nREPLCONF rdb-only 1\r\n")
        .expect("+OK\r\n+OK\r\n")
        .send("SYNC\r\n");
  }
}
