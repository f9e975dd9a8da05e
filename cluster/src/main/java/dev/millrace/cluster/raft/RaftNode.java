package dev.millrace.cluster.raft;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.MINUTES;
import static java.util.concurrent.TimeUnit.SECONDS;

import dev.millrace.broker.internal.disk.Disk;
import dev.millrace.broker.internal.disk.LocalDisk;
import dev.millrace.broker.internal.thread.Vitals;
import dev.millrace.cluster.disk.DurableFiles;
import dev.millrace.cluster.disk.NodeDisk;
import dev.millrace.cluster.ratis.AppliedWatermark;
import dev.millrace.cluster.ratis.CloseWatch;
import dev.millrace.cluster.ratis.DurableMachine;
import dev.millrace.cluster.ratis.LostNodeGate;
import dev.millrace.cluster.ratis.RaftLogRecovery;
import dev.millrace.cluster.ratis.RatisSettings;
import dev.millrace.cluster.ratis.RatisVersion;
import dev.millrace.cluster.ratis.Redialer;
import dev.millrace.cluster.ratis.SeekingRpc;
import dev.millrace.cluster.ratis.SnapshotGate;
import dev.millrace.cluster.rpc.CallService;
import dev.millrace.cluster.rpc.ClusterKey;
import dev.millrace.cluster.rpc.NodeClient;
import dev.millrace.cluster.rpc.Peer;
import dev.millrace.cluster.rpc.UpgradeGate;
import dev.millrace.cluster.thread.ParallelClose;
import dev.millrace.cluster.thread.RaftThreads;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.function.Function;
import java.util.function.Supplier;
import org.apache.ratis.client.RaftClient;
import org.apache.ratis.conf.Parameters;
import org.apache.ratis.conf.RaftProperties;
import org.apache.ratis.grpc.GrpcConfigKeys;
import org.apache.ratis.grpc.GrpcFactory;
import org.apache.ratis.protocol.ClientId;
import org.apache.ratis.protocol.GroupManagementRequest;
import org.apache.ratis.protocol.RaftGroup;
import org.apache.ratis.protocol.RaftGroupId;
import org.apache.ratis.protocol.RaftPeerId;
import org.apache.ratis.retry.RetryPolicies;
import org.apache.ratis.rpc.CallId;
import org.apache.ratis.server.RaftServer;
import org.apache.ratis.server.RaftServerConfigKeys;
import org.apache.ratis.util.FileUtils;
import org.apache.ratis.util.SizeInBytes;
import org.apache.ratis.util.TimeDuration;
import org.jspecify.annotations.Nullable;

/**
 * A process's one Ratis server. It hosts any number of groups on one port, and answers other nodes'
 * calls there. Any thread may call.
 */
public final class RaftNode implements AutoCloseable {
  /** The longest silence after which a follower stands for election, and a leader steps down. */
  public static final Duration ELECTION_TIMEOUT = Duration.ofMillis(900);

  private static final Duration CLOSE_TIMEOUT = Duration.ofMinutes(2);
  private static final int CLIENT_ATTEMPTS = 30;
  private static final TimeDuration CLIENT_PAUSE = TimeDuration.valueOf(100, MILLISECONDS);

  private final Path directory;
  private final Parameters parameters = new Parameters();
  private final CallService service = new CallService();
  private final Map<RaftGroupId, DurableMachine> machines = new ConcurrentHashMap<>();
  private final Map<RaftGroupId, RaftMember> members = new ConcurrentHashMap<>();
  private final Vitals vitals = new Vitals();
  private final ScheduledExecutorService watermarkTimer =
      Executors.newSingleThreadScheduledExecutor(work -> RaftThreads.daemon("watermarks", work));
  private final NodeDisk disk;
  private final RaftServer server;
  private final NodeClient calls;
  private final NodeClient dataCalls;
  private final Redialer redialer;
  private final CloseWatch closes;
  private volatile Supplier<List<String>> lostNodes = List::of;

  private RaftNode(
      Path directory,
      String id,
      String host,
      int port,
      ClusterKey key,
      Duration electionTimeout,
      Disk files)
      throws IOException {
    this.directory = directory;
    disk = new NodeDisk(files, directory);
    RaftProperties properties = RatisSettings.properties(electionTimeout);
    RaftServerConfigKeys.Log.setSegmentSizeMax(
        properties, SizeInBytes.valueOf(Math.min(disk.segmentBytes(), NodeBuffers.SEGMENT_BYTES)));
    GrpcConfigKeys.Server.setHost(properties, host);
    GrpcConfigKeys.Server.setPort(properties, port);
    GrpcConfigKeys.TLS.setConf(parameters, key.tls());
    GrpcConfigKeys.Server.setTlsConf(parameters, key.tlsForData());
    dataCalls = new NodeClient(key.tlsForData());
    parameters.put(RatisSettings.DATA_CALLS, dataCalls, NodeClient.class);
    GrpcConfigKeys.Server.setServicesCustomizer(
        parameters,
        // Without keep-alives, the streams of a peer that has vanished would stay for good.
        (builder, types) ->
            builder
                .fallbackHandlerRegistry(service)
                .intercept(new SnapshotGate(this::startedMachine, disk))
                .intercept(new UpgradeGate())
                .intercept(new LostNodeGate(() -> lostNodes.get()))
                .keepAliveTime(30, SECONDS));
    service.handle(Redialer.PING, request -> CompletableFuture.completedFuture(disk.report()));
    // Ratis would at once start every group that it finds, before their state machines exist.
    RaftServerConfigKeys.setStorageDir(properties, List.of(directory.resolve("none").toFile()));
    RaftServerConfigKeys.setRemovedGroupsDir(properties, directory.resolve("removed").toFile());
    server =
        RaftServer.newBuilder()
            .setServerId(RaftPeerId.valueOf(id))
            .setProperties(properties)
            .setParameters(parameters)
            .setStateMachineRegistry(group -> requireNonNull(machines.get(group)))
            .build();
    RaftServerConfigKeys.setStorageDir(server.getProperties(), List.of(directory.toFile()));
    server.start();
    calls = new NodeClient(key);

    redialer = new Redialer(calls, server.getServerRpc(), disk, this::otherPeers);
    closes = new CloseWatch(machines.values(), CLOSE_TIMEOUT);
    disk.reserve.start(vitals);
    var unused =
        watermarkTimer.scheduleWithFixedDelay(
            () -> machines.values().forEach(DurableMachine::discardStalledSnapshot), 1, 1, MINUTES);
  }

  /**
   * Listens, and hosts no group yet.
   *
   * @param directory the node's own; the groups are kept in a private subdirectory
   * @param id unique, and new whenever the directory is: a member must not forget its votes
   * @param port zero for a free one
   * @throws IOException if the port, the directory or the version of Ratis cannot be used, naming
   *     the cause
   */
  public static RaftNode start(Path directory, String id, String host, int port, ClusterKey key)
      throws IOException {
    return start(directory, id, host, port, key, ELECTION_TIMEOUT);
  }

  /** Starts a node with another {@link #ELECTION_TIMEOUT}. */
  public static RaftNode start(
      Path directory, String id, String host, int port, ClusterKey key, Duration electionTimeout)
      throws IOException {
    return start(directory, id, host, port, key, electionTimeout, new LocalDisk());
  }

  /** Starts a node that learns of its space, and holds its reserve, through another disk. */
  public static RaftNode start(
      Path directory,
      String id,
      String host,
      int port,
      ClusterKey key,
      Duration electionTimeout,
      Disk disk)
      throws IOException {
    RatisVersion.require();
    Path groups = directory.toAbsolutePath().resolve("raft");
    DurableFiles.createDirectory(groups);
    // The port is tried first, because Ratis ends the JVM if it cannot listen.
    try (ServerSocket trial = new ServerSocket()) {
      trial.bind(new InetSocketAddress(host, port));
    } catch (IOException e) {
      throw new IOException(
          "Cannot listen for other nodes on " + host + ":" + port + ": " + e.getMessage(), e);
    }
    return new RaftNode(groups, id, host, port, key, electionTimeout, disk);
  }

  public String id() {
    return server.getId().toString();
  }

  public int port() {
    return server.getServerRpc().getInetSocketAddress().getPort();
  }

  /** Answers calls of this name. The handler runs on a pool's thread, and may block. */
  public void handle(String name, Function<byte[], CompletableFuture<byte[]>> handler) {
    service.handle(name, handler);
  }

  /** For calls to other nodes. It closes with this one. */
  public NodeClient calls() {
    return calls;
  }

  /** For calls that carry data or commands, which a node of an older release must not get. */
  public NodeClient dataCalls() {
    return dataCalls;
  }

  /** Completes with the reason if a member cannot close. Only the process's end frees it then. */
  public CompletableFuture<String> stuck() {
    return closes.stuck;
  }

  /** Hears when a thread dies that this node or one of its members cannot do without. */
  public Vitals vitals() {
    return vitals;
  }

  /**
   * Takes part in a group, recovering what is stored of it.
   *
   * @param founders the first members, alike on each of them; or none, to wait until the leader
   *     {@linkplain RaftMember#setMembers adds} this node. Stored members take their place.
   */
  public RaftMember host(String group, List<Peer> founders, DurableMachine machine)
      throws IOException {
    RaftGroupId groupId = idOf(group);
    if (machines.putIfAbsent(groupId, machine) != null) {
      throw new IllegalStateException(group + " is hosted already");
    }
    AppliedWatermark watermark = null;
    try {
      machine.storeOn(disk);
      // A start copies the last segment.
      disk.beforeWrite(disk.segmentBytes());
      prepare(group);
      new RaftLogRecovery(directoryOf(groupId), server.getProperties()).run();
      watermark =
          new AppliedWatermark(
              directoryOf(groupId),
              () -> machine.getLastAppliedTermIndex().getIndex(),
              watermarkTimer);
      RaftMember.require(
          server.groupManagement(
              GroupManagementRequest.newAdd(
                  ClientId.randomId(),
                  server.getId(),
                  CallId.getAndIncrement(),
                  RaftGroup.valueOf(groupId, Peer.toRatis(founders)),
                  false)));
    } catch (IOException | RuntimeException e) {
      machine.abandon();
      if (watermark != null) {
        watermark.close();
      }
      machines.remove(groupId);
      throw e;
    }
    AppliedWatermark opened = watermark;
    RaftMember member =
        new RaftMember(
            machine.division(),
            () -> {
              opened.close();
              members.remove(groupId);
              machines.remove(groupId);
            });
    members.put(groupId, member);
    return member;
  }

  public NodeDisk disk() {
    return disk;
  }

  @Nullable RaftMember member(String group) {
    return members.get(idOf(group));
  }

  /** Gives a group its directory, unless it has one. */
  public void prepare(String group) throws IOException {
    if (!stores(group)) {
      disk.beforeWrite(0);
      DurableFiles.createDirectory(directoryOf(idOf(group)));
      AppliedWatermark.create(directoryOf(idOf(group)));
    }
  }

  /** Whether the group has been {@linkplain #prepare prepared} or hosted, and not deleted since. */
  public boolean stores(String group) {
    return AppliedWatermark.existsIn(directoryOf(idOf(group)));
  }

  /** Refuses the Raft requests of the nodes whose ids this gives. */
  public void shutOut(Supplier<List<String>> nodeIds) {
    lostNodes = nodeIds;
  }

  /** Makes this node a group's only member, without asking the others. It must not be hosted. */
  public void dropOtherMembers(String group, Peer self) throws IOException {
    disk.beforeWrite(disk.segmentBytes());
    new RaftLogRecovery(directoryOf(group), server.getProperties()).appendSoleMember(self);
  }

  /** Deletes a group's files, all or none. It must not be hosted. */
  public synchronized void delete(String group) throws IOException {
    if (machines.containsKey(idOf(group))) {
      throw new IllegalStateException(group + " is still hosted");
    }
    Path trash = directory.resolve("trash");
    FileUtils.deleteFully(trash);
    if (Files.exists(directoryOf(idOf(group)))) {
      Files.move(directoryOf(idOf(group)), trash, StandardCopyOption.ATOMIC_MOVE);
      DurableFiles.force(directory);
      FileUtils.deleteFully(trash);
    }
  }

  /**
   * A blocking client that finds a group's leader, and gives up after about 3 s without one. Close
   * it.
   */
  public RaftClient client(String group, List<Peer> peers) {
    ClientId clientId = ClientId.randomId();
    RaftProperties properties = RatisSettings.properties(ELECTION_TIMEOUT);
    return RaftClient.newBuilder()
        .setClientId(clientId)
        .setClientRpc(
            new SeekingRpc(new GrpcFactory(parameters).newRaftClientRpc(clientId, properties)))
        .setRaftGroup(RaftGroup.valueOf(idOf(group), Peer.toRatis(peers)))
        .setProperties(properties)
        .setParameters(parameters)
        .setRetryPolicy(
            RetryPolicies.retryUpToMaximumCountWithFixedSleep(CLIENT_ATTEMPTS, CLIENT_PAUSE))
        .build();
  }

  /** Stops every group that is still hosted, and frees the port. */
  @Override
  public void close() throws IOException {
    redialer.close();
    calls.close();
    dataCalls.close();
    try (disk;
        closes;
        server) {
      ParallelClose.close(members.values(), RaftMember::close);
    } finally {
      watermarkTimer.shutdown();
    }
  }

  private @Nullable DurableMachine startedMachine(RaftGroupId group) {
    return members.containsKey(group) ? machines.get(group) : null;
  }

  private List<Peer> otherPeers() {
    return members.values().stream()
        .flatMap(member -> member.members().stream())
        .filter(peer -> !peer.id().equals(id()))
        .distinct()
        .toList();
  }

  /** Where all of a group's files are. */
  public Path directoryOf(String group) {
    return directoryOf(idOf(group));
  }

  private Path directoryOf(RaftGroupId group) {
    return directory.resolve(group.getUuid().toString());
  }

  private static RaftGroupId idOf(String group) {
    return RaftGroupId.valueOf(UUID.nameUUIDFromBytes(group.getBytes(UTF_8)));
  }
}
