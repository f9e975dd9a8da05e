package dev.millrace.cluster.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.cluster.rpc.ClusterKey;
import dev.millrace.server.TestServer;
import dev.millrace.server.main.Victim;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A node that has lost a vital thread exits with a failure code. */
class NodeExitTest {
  @Test
  void aNodeExitsWhenOneOfItsLoopsDies(@TempDir Path directory) throws Exception {
    Path key = directory.resolve("cluster.key");
    ClusterKey.readOrCreate(key);
    int port = TestServer.freePort();
    String node = "node --port %d --cluster-port %d".formatted(port, TestServer.freePort());

    String output =
        new Victim(ClusterCommand.class, directory, port)
            .run(
                "listens for other nodes",
                "millrace-hosting",
                node,
                "--cluster-key-file",
                key.toString());

    assertThat(output).contains("A vital thread has died", "the loop for hosting");
  }
}
