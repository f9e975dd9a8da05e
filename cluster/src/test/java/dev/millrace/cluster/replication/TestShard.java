package dev.millrace.cluster.replication;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.broker.Broker;
import dev.millrace.broker.internal.assembly.EngineAssembly;
import dev.millrace.broker.internal.config.Directives;
import dev.millrace.broker.internal.config.Settings;
import dev.millrace.broker.internal.disk.Disk;
import dev.millrace.broker.internal.disk.LocalDisk;
import dev.millrace.broker.internal.journal.StorageFormat;
import dev.millrace.cluster.raft.Elections;
import dev.millrace.cluster.raft.RaftNode;
import dev.millrace.cluster.rpc.ClusterKey;
import dev.millrace.cluster.rpc.Peer;
import dev.millrace.cluster.thread.ParallelClose;
import dev.millrace.server.RespServer;
import dev.millrace.server.Wire;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.function.IntFunction;
import java.util.function.IntUnaryOperator;
import org.apache.ratis.proto.RaftProtos.InstallSnapshotRequestProto;
import org.apache.ratis.proto.RaftProtos.InstallSnapshotRequestProto.SnapshotChunkProto;
import org.apache.ratis.util.CodeInjectionForTesting;

/** One shard's replicas in this JVM, each on a node of its own, without routing. */
public final class TestShard implements AutoCloseable {
  public static final String GROUP = "shard";
  public static final String HOST = "127.0.0.1";

  private static final Set<String> CUT_OFF = ConcurrentHashMap.newKeySet();

  private static final Map<String, Consumer<SnapshotChunkProto>> CHUNK_HOOKS =
      new ConcurrentHashMap<>();

  static {
    System.getProperties().putIfAbsent("org.slf4j.simpleLogger.log.org.apache.ratis", "off");
    for (String request : List.of("appendEntries", "requestVote", "installSnapshot")) {
      CodeInjectionForTesting.put(
          "RaftServerImpl." + request,
          (receiver, sender, arguments) -> {
            if (CUT_OFF.contains(receiver.toString()) || CUT_OFF.contains(sender.toString())) {
              throw new IllegalStateException("cut off");
            }
            if (arguments.length > 0 && arguments[0] instanceof InstallSnapshotRequestProto sent) {
              CHUNK_HOOKS
                  .getOrDefault(receiver.toString(), chunk -> {})
                  .accept(sent.getSnapshotChunk());
            }
            return false;
          });
    }
  }

  final List<Member> members = new CopyOnWriteArrayList<>();

  private final Path directory;
  private final String maxmemory;
  private final ClusterKey key = ClusterKey.random();

  public TestShard(Path directory, int size) throws IOException {
    this(directory, size, index -> new LocalDisk(), index -> StorageFormat.CURRENT);
  }

  /** Gives each of the first members, by its index, a disk and the format that it claims. */
  TestShard(Path directory, int size, IntFunction<Disk> disks, IntUnaryOperator formats)
      throws IOException {
    this(directory, size, disks, formats, "0");
  }

  /** Three replicas, which move data to disk beyond this {@code maxmemory}. */
  static TestShard spillingAt(Path directory, IntFunction<Disk> disks, String maxmemory)
      throws IOException {
    return new TestShard(directory, 3, disks, index -> StorageFormat.CURRENT, maxmemory);
  }

  private TestShard(
      Path directory, int size, IntFunction<Disk> disks, IntUnaryOperator formats, String maxmemory)
      throws IOException {
    this.maxmemory = maxmemory;
    this.directory = directory;
    for (int i = 0; i < size; i++) {
      members.add(new Member(disks.apply(i), formats.applyAsInt(i)));
    }
    List<Peer> founders = members.stream().map(Member::peer).toList();
    members.forEach(member -> member.start(founders));
  }

  public static void await(String what, BooleanSupplier condition) {
    long deadline = System.nanoTime() + TimeUnit.SECONDS.toNanos(30);
    while (!condition.getAsBoolean()) {
      assertThat(deadline - System.nanoTime()).as("time left until %s", what).isPositive();
      LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(5));
    }
  }

  Member addNode() throws IOException {
    Member member = new Member(new LocalDisk(), StorageFormat.CURRENT);
    members.add(member);
    return member;
  }

  /** Waits for one that is not cut off, and has one elected if need be. */
  public Member leader() {
    List<Member> reachable =
        members.stream().filter(m -> m.broker != null && !CUT_OFF.contains(m.id)).toList();
    List<Member> found = new ArrayList<>();
    await(
        "a leader",
        () -> {
          Elections.holdIfVacant(GROUP, reachable.stream().map(m -> m.node).toList());
          return found.addAll(reachable.stream().filter(m -> m.journal.leads()).toList());
        });
    return found.get(0);
  }

  List<Member> followers() {
    Member leader = leader();
    return members.stream().filter(member -> member != leader && member.broker != null).toList();
  }

  @Override
  public void close() {
    ParallelClose.close(members, Member::close);
  }

  public final class Member {
    final String id = UUID.randomUUID().toString();
    public final Path home = directory.resolve(id);
    final RaftNode node;
    public volatile RaftJournal journal;
    public volatile Broker broker;
    volatile RespServer server;

    Member(Disk disk, int format) throws IOException {
      node =
          RaftNode.start(home, id, HOST, 0, key.inFormat(format), Elections.ENDLESS_TIMEOUT, disk);
    }

    Peer peer() {
      return new Peer(id, HOST + ":" + node.port());
    }

    public void start(List<Peer> founders) {
      journal = new RaftJournal(node, GROUP, founders);
      journal.locateReplicas(
          nodeId ->
              members.stream()
                  .filter(member -> member.id.equals(nodeId) && member.server != null)
                  .map(member -> InetSocketAddress.createUnresolved(HOST, member.server.port()))
                  .findAny()
                  .orElse(null));
      Settings settings = new Settings();
      settings.set(Directives.MAXMEMORY, maxmemory);
      broker =
          Broker.builder()
              .customize(EngineAssembly.class, parts -> parts.settings(settings).journal(journal))
              .build();
      server = RespServer.start(broker);
    }

    public void stop() {
      if (broker != null) {
        server.close();
        broker.close();
        broker = null;
      }
    }

    void close() {
      CHUNK_HOOKS.remove(id);
      try (node) {
        stop();
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
    }

    void cutOff(boolean cut) {
      if (cut) {
        CUT_OFF.add(id);
      } else {
        CUT_OFF.remove(id);
      }
    }

    /** Sets what runs as each chunk of a snapshot comes. It may wait, or throw to refuse it. */
    void beforeSnapshotChunk(Consumer<SnapshotChunkProto> action) {
      CHUNK_HOOKS.put(id, action);
    }

    Wire connect() throws IOException {
      return new Wire(server.port());
    }

    String text(String command, Object... arguments) {
      return broker.call(command, arguments).asString();
    }

    long number(String command, Object... arguments) {
      return broker.call(command, arguments).asLong();
    }

    /** Waits until it has applied all that the leader has acknowledged. */
    Member caughtUp() {
      long index = leader().journal.replicas().commitIndex();
      await("it has caught up", () -> journal.replicas().appliedIndex() >= index);
      return this;
    }
  }
}
