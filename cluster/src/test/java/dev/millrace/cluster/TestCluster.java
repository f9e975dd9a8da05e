package dev.millrace.cluster;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.millrace.broker.internal.bytes.HashSlot;
import dev.millrace.broker.internal.config.Directives;
import dev.millrace.broker.internal.config.Settings;
import dev.millrace.cluster.admin.ClusterAdmin;
import dev.millrace.cluster.admin.ClusterStatus;
import dev.millrace.cluster.admin.NodeDashboard;
import dev.millrace.cluster.catalog.Catalog;
import dev.millrace.cluster.node.ClusterNode;
import dev.millrace.cluster.node.NodeSettings;
import dev.millrace.cluster.node.Replica;
import dev.millrace.cluster.raft.Elections;
import dev.millrace.cluster.raft.RaftNode;
import dev.millrace.cluster.rpc.ClusterKey;
import dev.millrace.cluster.thread.ParallelClose;
import dev.millrace.server.TestServer;
import io.netty.util.NetUtil;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeoutException;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import redis.clients.jedis.HostAndPort;

/** Real nodes in this JVM, on loopback. Nodes are counted from 0, in the order that they came. */
public final class TestCluster implements AutoCloseable {
  private static final String HOST = "127.0.0.1";

  static {
    System.getProperties().putIfAbsent("org.slf4j.simpleLogger.log.org.apache.ratis", "off");
  }

  public final ClusterAdmin admin;

  private final Path directory;
  private final Map<String, String> directives;
  private final Duration electionTimeout;
  private final ClusterKey key;
  private final List<Settings> settings = new ArrayList<>();
  private final Map<Integer, ClusterNode> running = new ConcurrentHashMap<>();

  /** Three nodes with three shards, each led by its preferred node. */
  public TestCluster(Path directory) throws IOException {
    this(directory, 3, Map.of());
  }

  /** Leaders change only by a hand-over, or in the {@linkplain Elections elections} of a wait. */
  public TestCluster(Path directory, int shards, Map<String, String> directives)
      throws IOException {
    this(directory, shards, directives, Elections.ENDLESS_TIMEOUT);
  }

  /**
   * With {@link RaftNode#ELECTION_TIMEOUT} the nodes elect by themselves, and so may at any moment.
   */
  public TestCluster(
      Path directory, int shards, Map<String, String> directives, Duration electionTimeout)
      throws IOException {
    this.electionTimeout = electionTimeout;
    this.directory = directory;
    this.directives = directives;
    key = ClusterKey.readOrCreate(directory.resolve("cluster.key"));
    List<String> addresses = Stream.generate(this::startNew).limit(3).map(this::busOf).toList();
    admin = new ClusterAdmin(key, addresses);
    admin.create(addresses, shards);
    awaitSettled();
  }

  /** Starts the stored nodes of a cluster again, on the ports that they had. */
  public static TestCluster reopen(Path directory, List<Integer> ports, List<Integer> clusterPorts)
      throws IOException {
    return new TestCluster(directory, ports, clusterPorts);
  }

  private TestCluster(Path directory, List<Integer> ports, List<Integer> clusterPorts)
      throws IOException {
    this.directory = directory;
    electionTimeout = Elections.ENDLESS_TIMEOUT;
    directives = Map.of();
    key = ClusterKey.random();
    List<String> addresses =
        IntStream.range(0, ports.size())
            .mapToObj(index -> busOf(startOn(ports.get(index), clusterPorts.get(index))))
            .toList();
    admin = new ClusterAdmin(key, addresses);
    awaitSettled();
  }

  /** Starts a node that is no member yet, and returns its index. */
  public int startNew() {
    return startOn(TestServer.freePort(), TestServer.freePort());
  }

  private int startOn(int port, int clusterPort) {
    Settings own = new Settings();
    own.set(Directives.BIND, HOST);
    own.set(Directives.PORT, Integer.toString(port));
    own.set(Directives.CLUSTER_PORT, Integer.toString(clusterPort));
    own.set(Directives.DIR, directory.resolve("node-" + settings.size()).toString());
    directives.forEach(
        (name, value) ->
            own.set(
                Directives.find(name),
                value.equals("FREE_PORT") ? "" + TestServer.freePort() : value));
    settings.add(own);
    start(settings.size() - 1);
    return settings.size() - 1;
  }

  /** Starts a stopped node again. */
  public void start(int index) {
    running.put(index, new ClusterNode(settings.get(index), key, electionTimeout));
  }

  /** Starts a stopped node again, which tells the others that it reads another storage format. */
  public void startInFormat(int index, int format) {
    running.put(index, new ClusterNode(settings.get(index), key.inFormat(format), electionTimeout));
  }

  /** Stops a node with no word to the others, who must notice and elect. */
  public void kill(int index) throws IOException {
    running.remove(index).abandon();
  }

  /** Stops a node as a signal would, so that it hands its shards over. */
  public void stop(int index) {
    running.remove(index).close();
  }

  /** One that knows only what this node tells it. */
  public ClusterAdmin newAdmin(int index) {
    return new ClusterAdmin(key, List.of(busOf(index)));
  }

  public ClusterNode node(int index) {
    return requireNonNull(running.get(index), "the node is stopped");
  }

  /** Starts a node's dashboard on a free port. */
  public NodeDashboard dashboard(int index) {
    return new NodeDashboard(node(index), key, settings.get(index), 0);
  }

  public int port(int index) {
    return settings.get(index).port();
  }

  /** What operators call the node. */
  public String nameOf(int index) {
    return addressOf(index, port(index));
  }

  /** Where {@link #admin} reaches the node. */
  public String busOf(int index) {
    return addressOf(index, settings.get(index).get(Directives.CLUSTER_PORT).intValue());
  }

  private String addressOf(int index, int port) {
    return NetUtil.toSocketAddressString(NodeSettings.of(settings.get(index)).host(), port);
  }

  public Set<HostAndPort> seeds() {
    return running.keySet().stream()
        .map(index -> new HostAndPort(HOST, port(index)))
        .collect(Collectors.toSet());
  }

  /** The newest copy on any running node. */
  public Catalog catalog() {
    return running.values().stream()
        .filter(ClusterNode::isMember)
        .map(node -> node.catalog().current())
        .max(Comparator.comparingLong(Catalog::version))
        .orElseThrow();
  }

  /** The running replicas of the shard that has this key. */
  public List<Replica> replicasOf(String key) {
    String shard = catalog().owners().shardOf(HashSlot.of(key.getBytes(UTF_8)));
    return running.values().stream()
        .flatMap(node -> Stream.ofNullable(node.replica(shard)))
        .toList();
  }

  /** Waits for the key's shard to have a leader. */
  public Replica leaderOf(String key) {
    List<Replica> found = new ArrayList<>();
    TestServer.await(
        () -> {
          fillVacancies();
          return found.addAll(replicasOf(key).stream().filter(Replica::isServing).toList());
        });
    return found.get(0);
  }

  /** A key of another shard than the replica's. */
  public String keyOutside(Replica replica) {
    return IntStream.range(0, 1000)
        .mapToObj(number -> "key" + number)
        .filter(key -> !replicasOf(key).contains(replica))
        .findFirst()
        .orElseThrow();
  }

  /** The index of a replica's node. */
  public int indexOf(Replica replica) {
    return running.keySet().stream()
        .filter(index -> node(index).replicas().contains(replica))
        .findAny()
        .orElseThrow();
  }

  /** Waits until every change is carried out, and the preferred nodes that run lead. */
  public ClusterStatus awaitSettled() throws IOException {
    ClusterStatus status;
    try {
      do {
        status = admin.awaitSettled(Duration.ofSeconds(60), look -> fillVacancies());
      } while (!hasHeardAll(status));
    } catch (TimeoutException e) {
      throw new AssertionError(admin.status().toString(), e);
    }
    awaitVoters();
    return status;
  }

  /** A node that runs may still be too slow for one look. */
  private boolean hasHeardAll(ClusterStatus status) {
    return status.nodes().stream()
        .filter(node -> node.state().equals(ClusterStatus.UNREACHABLE))
        .noneMatch(
            node -> running.values().stream().anyMatch(n -> n.self().id().equals(node.id())));
  }

  /** Waits until the catalog can be changed. */
  public void awaitVoters() {
    TestServer.await(
        () -> {
          fillVacancies();
          return running.values().stream()
              .anyMatch(node -> Elections.leads(node.raft(), catalog().id()));
        });
  }

  private void fillVacancies() {
    if (electionTimeout.equals(Elections.ENDLESS_TIMEOUT)) {
      Catalog catalog = catalog();
      Elections.holdIfVacant(catalog.id(), raftNodes(""));
      catalog.shards().forEach(s -> Elections.holdIfVacant(s.id(), raftNodes(s.preferred())));
    }
  }

  private List<RaftNode> raftNodes(String first) {
    return running.values().stream()
        .map(ClusterNode::raft)
        .sorted(Comparator.comparing(node -> !node.id().equals(first)))
        .toList();
  }

  @Override
  public void close() {
    admin.close();
    ParallelClose.close(running.values(), ClusterNode::close);
  }
}
