package dev.millrace.cluster.crossshard;

import static dev.millrace.server.TestServer.await;
import static dev.millrace.server.Wire.bulk;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.millrace.broker.Broker;
import dev.millrace.broker.internal.bytes.HashSlot;
import dev.millrace.cluster.TestCluster;
import dev.millrace.cluster.admin.ClusterStatus;
import dev.millrace.cluster.admin.NodeDashboard;
import dev.millrace.cluster.node.Replica;
import dev.millrace.server.Wire;
import java.io.IOException;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import redis.clients.jedis.JedisCluster;
import redis.clients.jedis.exceptions.JedisDataException;

/** Three real nodes with two shards. */
class CrossShardTest {
  private static final int COUNTERS = 50;
  private static final HttpClient HTTP = HttpClient.newHttpClient();

  private static TestCluster cluster;

  @BeforeAll
  static void start(@TempDir Path directory) throws IOException {
    cluster = new TestCluster(directory, 2, Map.of());
  }

  @AfterAll
  static void stop() {
    cluster.close();
  }

  @Test
  void aShardJoinsAndLeavesUnderLoadWithTheRoutesAndLibraries() throws Exception {
    cluster.leaderOf("a").broker().call("EXPIRY.ROUTE", "SET", "all", "*:due", "alarms");
    for (Replica replica : everyReplica()) {
      if (replica.leads()) {
        replica
            .broker()
            .call(
                "FUNCTION",
                "LOAD",
                "#!lua name=lib\nredis.register_function('up', function(k)"
                    + " return redis.call('INCR', k[1]) end)");
      }
    }
    AtomicBoolean done = new AtomicBoolean();
    try (JedisCluster client = new JedisCluster(cluster.seeds(), 30_000, 20)) {
      CompletableFuture<Integer> load = CompletableFuture.supplyAsync(() -> count(client, done));

      String key = addThirdShard();
      for (Replica replica : cluster.replicasOf(key)) {
        await(() -> replica.broker().call("EXPIRY.ROUTE", "LIST").asList().size() == 1);
      }
      assertThat(cluster.leaderOf(key).broker().call("EXPIRY.ROUTE", "DEL", "all").asLong())
          .isOne();
      for (Replica replica : everyReplica()) {
        if (replica.leads()) {
          assertThat(replica.broker().call("EXPIRY.ROUTE", "LIST").asList()).isEmpty();
        }
      }

      cluster.admin.removeShard(3);
      assertThat(cluster.awaitSettled().shards()).hasSize(2);
      done.set(true);
      String rounds = load.get().toString();
      IntStream.range(0, COUNTERS).forEach(i -> assertThat(client.get("n" + i)).isEqualTo(rounds));
    } finally {
      done.set(true);
    }
  }

  @Test
  void messagesReachEveryReplicaAndShardMessagesOnlyTheirShards() throws IOException {
    List<Replica> shard = cluster.replicasOf("room");
    List<Wire> subscribers = new ArrayList<>();
    List<Replica> replicas = everyReplica();
    for (Replica replica : replicas) {
      Wire subscriber = new Wire(replica.ports().plain());
      subscribers.add(subscriber);
      subscriber.send("SUBSCRIBE news\r\n").expect(confirmation("subscribe", "news"));
      if (shard.contains(replica)) {
        subscriber.send("SSUBSCRIBE room\r\n").expect(confirmation("ssubscribe", "room"));
      }
    }

    Broker follower = shard.stream().filter(each -> !each.leads()).findAny().orElseThrow().broker();
    for (Broker publisher : List.of(cluster.leaderOf("room").broker(), follower)) {
      publisher.call("SPUBLISH", "room", "hello");
      IntStream.range(0, 50).forEach(i -> publisher.publish("news", "m" + i));
      for (int i = 0; i < replicas.size(); i++) {
        if (shard.contains(replicas.get(i))) {
          subscribers.get(i).expect(Wire.array("smessage", "room", "hello"));
        }
        for (int message = 0; message < 50; message++) {
          subscribers.get(i).expect(Wire.array("message", "news", "m" + message));
        }
      }
    }
    for (Wire subscriber : subscribers) {
      subscriber.close();
    }
  }

  @Test
  void aRoutedJobReachesAnotherShardPastItsLimitOrAKeyOfAnotherType() {
    Replica source = cluster.leaderOf("expiring");
    // With the hash tag, the fallback queue is in the queue's own slot.
    String queue = "{" + cluster.keyOutside(source) + "}";
    String fallback = queue + ":fallback";
    Broker target = cluster.leaderOf(queue).broker();
    target.call("QUEUE.CONFIG", queue, "max-waiting", 0);
    source.broker().call("EXPIRY.ROUTE", "SET", "across", "expiring", queue);
    try {
      source.broker().call("SET", "expiring", "first", "PX", 1);
      assertThat(awaitPayload(target, queue)).isEqualTo("first");

      target.call("SET", queue, "no queue");
      source.broker().call("SET", "expiring", "second", "PX", 1);
      assertThat(awaitPayload(target, fallback)).isEqualTo("second");
      assertThat(target.call("GET", queue).asString()).isEqualTo("no queue");
    } finally {
      source.broker().call("EXPIRY.ROUTE", "DEL", "across");
      target.call("DEL", queue, fallback);
    }
  }

  @Test
  void aRouteCannotChangeInsideATransaction() throws IOException {
    try (Wire client = new Wire(cluster.leaderOf("a").ports().plain())) {
      client
          .send("MULTI\r\nEXPIRY.ROUTE SET r * q\r\nEXEC\r\n")
          .expect("+OK\r\n+QUEUED\r\n*1\r\n-ERR in a cluster, a transaction");
    }
  }

  @Test
  void aNodesDashboardShowsTheClusterAndEachOfItsShards() throws Exception {
    Replica leader = cluster.leaderOf("mail");
    leader.broker().call("JOB.ADD", "mail", "hello");
    int other = (cluster.indexOf(leader) + 1) % 3;
    String shard = "shard=" + leader.shardNumber();
    String label = "shard=\"" + leader.shardNumber() + "\"";
    try (NodeDashboard leading = cluster.dashboard(cluster.indexOf(leader));
        NodeDashboard following = cluster.dashboard(other)) {
      JsonNode status = awaitWholeStatus(following);
      assertThat(status.get("nodes")).hasSize(3);
      assertThat(status.findValuesAsText("role")).hasSize(6).containsOnly("leader", "follower");
      assertThat(ask(following, "GET", "health").body()).isEqualTo("ready\n");

      await(() -> ask(following, "GET", "api/queues?" + shard).body().contains("\"mail\""));
      String pause = "api/action?action=pause&queue=mail&" + shard;
      assertThat(ask(following, "POST", pause).body())
          .contains("led by 127.0.0.1:" + leader.ports().plain());
      assertThat(ask(leading, "POST", pause).statusCode()).isEqualTo(200);
      assertThat(ask(leading, "GET", "api/queues?shard=9").statusCode()).isEqualTo(404);

      assertThat(ask(leading, "GET", "metrics").body())
          .contains("millrace_shard_leader{" + label + "} 1\n")
          .contains("millrace_queue_paused{" + label + ",db=\"0\",queue=\"mail\"} 1\n");
      assertThat(ask(following, "GET", "metrics").body())
          .contains("millrace_shard_leader{" + label + "} 0\n", "millrace_cluster_moving_slots 0\n")
          .doesNotContain("mail");
    }
  }

  private static String awaitPayload(Broker broker, String queue) {
    return broker.call("JOB.TAKE", queue, "BLOCK", 0).asList().get(0).asList().get(3).asString();
  }

  /** Returns a key of the new shard. */
  private static String addThirdShard() throws IOException {
    Replica follower =
        everyReplica().stream().filter(each -> !each.leads()).findAny().orElseThrow();
    List<String> channels =
        IntStream.range(0, 400)
            .mapToObj(i -> "c" + i)
            .filter(name -> shardOf(name).equals(follower.myShardId()))
            .toList();
    try (Wire subscriber = new Wire(follower.ports().plain())) {
      for (int i = 0; i < channels.size(); i++) {
        subscriber.send("SSUBSCRIBE " + channels.get(i) + "\r\n");
        subscriber.expect("*3\r\n" + bulk("ssubscribe") + bulk(channels.get(i)));
        subscriber.expect(":" + (i + 1) + "\r\n");
      }

      cluster.admin.addShard();
      List<ClusterStatus.Shard> shards = cluster.awaitSettled().shards();

      assertThat(shards).allMatch(shard -> Math.abs(shard.slots() - 5461) <= 1);
      assertThat(subscriber.expect("*3\r\n" + bulk("sunsubscribe")).readLine()).startsWith("$");
      String channel = subscriber.readLine();
      assertThat(shardOf(channel)).isEqualTo(shards.get(2).id());
      return channel;
    }
  }

  /** Raises each counter in turn, and returns how often. No increment may be lost or doubled. */
  private static int count(JedisCluster client, AtomicBoolean done) {
    int rounds = 0;
    while (!done.get()) {
      rounds++;
      for (int i = 0; i < COUNTERS; i++) {
        assertThat(raise(client, "n" + i)).isEqualTo((long) rounds);
      }
    }
    return rounds;
  }

  /** On a slow machine a hand-over outlasts a command's wait, and the command has then not run. */
  private static Object raise(JedisCluster client, String counter) {
    while (true) {
      try {
        return client.fcall("up", List.of(counter), List.of());
      } catch (JedisDataException e) {
        assertThat(e.getMessage()).matches("(TRYAGAIN|CLUSTERDOWN).*");
      }
    }
  }

  /** A node that is slow to answer is shown as unreachable, until the next look. */
  private static JsonNode awaitWholeStatus(NodeDashboard dashboard) throws IOException {
    List<String> bodies = new ArrayList<>();
    await(
        () -> {
          bodies.add(0, ask(dashboard, "GET", "api/cluster").body());
          return !bodies.get(0).contains(ClusterStatus.UNREACHABLE);
        });
    return new ObjectMapper().readTree(bodies.get(0)).get("status");
  }

  private static HttpResponse<String> ask(NodeDashboard dashboard, String method, String path) {
    HttpRequest request =
        HttpRequest.newBuilder(dashboard.url().resolve(path))
            .version(HttpClient.Version.HTTP_1_1)
            .header("X-Millrace-Dashboard", "1")
            .method(method, HttpRequest.BodyPublishers.noBody())
            .build();
    return HTTP.sendAsync(request, HttpResponse.BodyHandlers.ofString()).join();
  }

  private static List<Replica> everyReplica() {
    return IntStream.range(0, 3).boxed().flatMap(i -> cluster.node(i).replicas().stream()).toList();
  }

  private static String confirmation(String kind, String channel) {
    return "*3\r\n" + bulk(kind) + bulk(channel) + ":1\r\n";
  }

  private static String shardOf(String key) {
    return cluster.catalog().owners().shardOf(HashSlot.of(key.getBytes(UTF_8)));
  }
}
