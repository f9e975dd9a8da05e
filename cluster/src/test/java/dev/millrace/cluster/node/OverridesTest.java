package dev.millrace.cluster.node;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.broker.internal.journal.StorageFormat;
import dev.millrace.cluster.TestCluster;
import dev.millrace.cluster.TestJvm;
import dev.millrace.cluster.cli.ClusterCommand;
import dev.millrace.server.Wire;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Users and settings that a command changes on one port hold on all of them. */
class OverridesTest {
  @TempDir Path directory;

  @Test
  void aPasswordGuardsEveryPortAcrossFailoversRestartsAndNewNodes() throws IOException {
    try (TestCluster cluster = new TestCluster(directory, 2, Map.of())) {
      Replica follower = followerOf(cluster);
      assertThat(ask(follower, "CONFIG SET requirepass first-secret maxclients 77"))
          .isEqualTo("+OK");
      assertThat(askAll(cluster, 3, "PING")).hasSize(6).allMatch(r -> r.startsWith("-NOAUTH"));
      assertThat(askAll(cluster, 3, "AUTH first-secret")).containsOnly("+OK");

      cluster.kill(2);
      cluster.awaitVoters();
      assertThat(
              ask(cluster.leaderOf("a"), "AUTH first-secret", "CONFIG SET requirepass next-secret"))
          .isEqualTo("+OK");
      // With no leader of the catalog, nobody tells the node that was away: it must ask.
      cluster.kill(0);
      cluster.kill(1);
      cluster.start(0);
      cluster.start(2);
      assertThat(ask(cluster.node(2).replicas().get(0), "AUTH first-secret"))
          .startsWith("-WRONGPASS");
      cluster.start(1);
      cluster.awaitSettled();

      cluster.admin.addNode(cluster.busOf(cluster.startNew()));
      cluster.awaitSettled();
      assertThat(cluster.node(3).replicas()).isNotEmpty();
      assertThat(askAll(cluster, 4, "AUTH first-secret")).allMatch(r -> r.startsWith("-WRONGPASS"));
      assertThat(askAll(cluster, 4, "AUTH next-secret")).containsOnly("+OK");
      assertThat(settingEverywhere(cluster, 4, "maxclients")).containsOnly("77");
    }
    try (Stream<Path> files = Files.walk(directory)) {
      for (Path file : files.filter(Files::isRegularFile).toList()) {
        assertThat(Files.readString(file, ISO_8859_1).contains("-secret")).as("%s", file).isFalse();
      }
    }
  }

  @Test
  void commandsOverrideANodesFilesUntilTheOverrideIsDropped() throws Exception {
    Path aclFile = Files.writeString(directory.resolve("users.acl"), "user filed on >one +ping\n");
    Map<String, String> directives = Map.of("aclfile", aclFile.toString(), "timeout", "500");
    try (TestCluster cluster = new TestCluster(directory, 1, directives)) {
      Replica leader = cluster.leaderOf("a");
      Replica follower = followerOf(cluster);

      assertThat(ask(leader, "ACL SETUSER app on >two ~a* +get (~b* +set)")).isEqualTo("+OK");
      assertThat(ask(follower, "ACL SETUSER app +ping")).isEqualTo("+OK");
      assertThat(ask(follower, "ACL SETUSER app -ping +nonsense")).startsWith("-ERR Error in ACL");
      assertThat(askAll(cluster, 3, "AUTH app two", "PING")).containsOnly("+PONG");
      assertThat(askAll(cluster, 3, "AUTH app two", "GET b"))
          .allMatch(r -> r.startsWith("-NOPERM"));
      assertThat(ask(leader, "AUTH app two", "SET b 1")).isEqualTo("+OK");

      try (Wire open = new Wire(follower.ports().plain())) {
        assertThat(open.ask("AUTH filed one")).isEqualTo("+OK");
        assertThat(ask(leader, "ACL DELUSER filed nobody")).isEqualTo(":1");
        assertThat(open.readToEnd()).isEmpty();
      }
      cluster.stop(2);
      cluster.start(2);
      cluster.awaitSettled();
      leader = cluster.leaderOf("a");
      assertThat(askAll(cluster, 3, "AUTH filed one")).allMatch(r -> r.startsWith("-WRONGPASS"));

      assertThat(ask(leader, "CONFIG SET timeout 600 slowlog-max-len 5")).isEqualTo("+OK");
      assertThat(ask(leader, "CONFIG SET timeout 700 maxclients none")).startsWith("-ERR CONFIG");
      assertThat(ask(leader, "MULTI", "CONFIG SET timeout 800", "EXEC", ""))
          .startsWith("-ERR in a cluster, a transaction cannot");
      assertThat(settingEverywhere(cluster, 3, "timeout")).containsOnly("600");
      assertThat(settingEverywhere(cluster, 3, "slowlog-max-len"))
          .containsExactlyInAnyOrder("5", "128", "128");

      assertThat(ask(leader, "CONFIG SET requirepass lost")).isEqualTo("+OK");
      Files.writeString(aclFile, "user loaded on >three +ping\n");
      assertThat(ask(leader, "AUTH lost", "ACL LOAD")).isEqualTo("+OK");
      assertThat(askAll(cluster, 3, "AUTH loaded three")).containsOnly("+OK");
      assertThat(askAll(cluster, 3, "AUTH app two")).allMatch(r -> r.startsWith("-WRONGPASS"));
      assertThat(askAll(cluster, 3, "PING")).allMatch(r -> r.startsWith("-NOAUTH"));

      assertThatThrownBy(() -> cluster.admin.dropOverrides(List.of("defualt"), List.of()))
          .hasMessage("no command has set the user 'defualt'");
      TestJvm command =
          TestJvm.run(
              directory,
              ClusterCommand.class.getName(),
              "overrides",
              "--dir=" + directory.resolve("node-0"),
              "--key-file=" + directory.resolve("cluster.key"),
              "--drop-user=default",
              "--drop-user=filed",
              "--drop-setting=timeout");
      assertThat(command.output())
          .contains("user app (deleted)", "user loaded on")
          .doesNotContain("user default", "timeout");
      assertThat(askAll(cluster, 3, "PING")).containsOnly("+PONG");
      assertThat(askAll(cluster, 3, "AUTH filed one")).containsOnly("+OK");
      assertThat(settingEverywhere(cluster, 3, "timeout")).containsOnly("500");
    }
  }

  @Test
  void onlyLocalSettingsChangeDuringAnUpgradeOrWithoutAMajority() throws IOException {
    try (TestCluster cluster = new TestCluster(directory, 1, Map.of())) {
      Replica replica = followerOf(cluster);
      int leader = cluster.indexOf(cluster.leaderOf("a"));
      int third = 3 - leader - cluster.indexOf(replica);
      cluster.stop(third);
      cluster.startInFormat(third, StorageFormat.FIRST);
      assertThat(ask(replica, "CONFIG SET requirepass secret")).endsWith("cluster is upgraded");

      cluster.kill(third);
      cluster.kill(leader);
      assertThat(ask(replica, "CONFIG SET rdb-export-format millrace")).isEqualTo("+OK");
      assertThat(ask(replica, "CONFIG SET requirepass secret")).startsWith("-CLUSTERDOWN");
      assertThat(cluster.catalog().overrides()).isNull();
    }
  }

  private static Replica followerOf(TestCluster cluster) {
    return cluster.replicasOf("a").stream().filter(each -> !each.leads()).findAny().orElseThrow();
  }

  /** The first line of the last reply, on a new connection. An empty command only reads a line. */
  private static String ask(Replica replica, String... commands) throws IOException {
    try (Wire wire = new Wire(replica.ports().plain())) {
      String reply = "";
      for (String command : commands) {
        reply = command.isEmpty() ? wire.readLine() : wire.ask(command);
      }
      return reply;
    }
  }

  private static List<String> askAll(TestCluster cluster, int nodes, String... commands)
      throws IOException {
    List<String> replies = new ArrayList<>();
    for (Replica replica : replicas(cluster, nodes)) {
      replies.add(ask(replica, commands));
    }
    return replies;
  }

  private static List<String> settingEverywhere(TestCluster cluster, int nodes, String name) {
    return replicas(cluster, nodes).stream()
        .map(each -> each.broker().call("CONFIG", "GET", name).asMap().get(name).asString())
        .toList();
  }

  private static List<Replica> replicas(TestCluster cluster, int nodes) {
    return IntStream.range(0, nodes)
        .boxed()
        .flatMap(index -> cluster.node(index).replicas().stream())
        .toList();
  }
}
