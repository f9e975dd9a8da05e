package dev.millrace.cluster.node;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.millrace.cluster.TestCluster;
import dev.millrace.cluster.TestJvm;
import java.io.IOException;
import java.net.InetAddress;
import java.net.NetworkInterface;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Nodes join at addresses that are no plain host in a URI. */
class NodeAddressesTest {
  @TempDir Path directory;

  @Test
  void nodesJoinAtAnIpv6Address() throws IOException {
    assumeTrue(NetworkInterface.getByInetAddress(InetAddress.getAllByName("::1")[0]) != null);
    main(directory.toString(), "::1");
  }

  /** A JVM chooses where it looks names up as it starts, so this needs one of its own. */
  @Test
  void nodesJoinUnderANameWithUnderscores() throws Exception {
    Path hosts = Files.writeString(directory.resolve("hosts"), "127.0.0.1 localhost app_node_1\n");
    TestJvm jvm =
        TestJvm.run(
            directory,
            "-Djdk.net.hosts.file=" + hosts,
            getClass().getName(),
            directory.toString(),
            "app_node_1");
    assertThat(jvm.exitCode()).as(jvm.output()).isZero();
  }

  /** Makes a cluster in a directory and at a host, replaces a node, and writes. */
  public static void main(String... args) throws IOException {
    try (TestCluster cluster = new TestCluster(Path.of(args[0]), 1, Map.of("bind", args[1]))) {
      assertThat(cluster.catalog().nodes()).allMatch(node -> node.host().equals(args[1]));
      cluster.admin.replaceNode(cluster.nameOf(2), cluster.busOf(cluster.startNew()));
      assertThat(cluster.awaitSettled().isHealthy()).isTrue();
      assertThat(cluster.leaderOf("a").broker().call("INCR", "a").asLong()).isOne();
    }
  }
}
