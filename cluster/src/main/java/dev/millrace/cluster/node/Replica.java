package dev.millrace.cluster.node;

import dev.millrace.broker.Broker;
import dev.millrace.broker.internal.assembly.EngineAssembly;
import dev.millrace.broker.internal.cluster.ClusterView;
import dev.millrace.broker.internal.cluster.Topology;
import dev.millrace.broker.internal.config.Directives;
import dev.millrace.broker.internal.config.HeapShares;
import dev.millrace.broker.internal.config.Host;
import dev.millrace.broker.internal.config.Settings;
import dev.millrace.broker.internal.config.TlsDirectives;
import dev.millrace.broker.internal.engine.Engine;
import dev.millrace.cluster.catalog.Catalog;
import dev.millrace.cluster.catalog.CatalogStore;
import dev.millrace.cluster.catalog.Membership;
import dev.millrace.cluster.catalog.NodeEntry;
import dev.millrace.cluster.catalog.ShardEntry;
import dev.millrace.cluster.raft.RaftNode;
import dev.millrace.cluster.replication.RaftJournal;
import dev.millrace.cluster.rpc.Peer;
import dev.millrace.server.RespServer;
import java.net.InetSocketAddress;
import java.util.BitSet;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A node's copy of one shard: a broker on the shard's Raft log, behind its own port. */
public final class Replica implements ClusterView, AutoCloseable {
  private final String shardId;
  private final int shardNumber;
  private final String id;
  private final NodeContext node;
  private final RaftJournal journal;
  private final Broker broker;
  private volatile Membership.Ports ports = new Membership.Ports(0, 0);
  private volatile @Nullable RespServer server;
  private volatile long foundedInTerm = -1;
  private HeapShares heap;

  /** What a replica needs of its node. */
  record NodeContext(RaftNode raft, CatalogStore catalog, TopologyCache topologyCache, Host host) {}

  Replica(
      NodeContext node,
      ShardEntry shard,
      Membership membership,
      List<Peer> founders,
      Settings settings) {
    this.node = node;
    shardId = shard.id();
    shardNumber = shard.number();
    id = membership.id();
    heap = settings.heap();
    journal = new RaftJournal(node.raft(), shardId, founders);
    journal.locateReplicas(this::addressOn);
    broker =
        Broker.builder()
            .customize(
                EngineAssembly.class,
                parts ->
                    parts.settings(settings).journal(journal).host(node.host()).replicaOf(this))
            .build();
    // Nobody, not even the dashboard, may meet this replica with only its node's own users.
    Engine engine = broker.unwrap(Engine.class);
    engine.run(() -> engine.sharedConfig().adopt(node.catalog().current().overridesOrNone()));
  }

  public Broker broker() {
    return broker;
  }

  public RaftJournal journal() {
    return journal;
  }

  public int shardNumber() {
    return shardNumber;
  }

  public Membership.Ports ports() {
    return ports;
  }

  @Override
  public Topology topology() {
    return node.topologyCache().current();
  }

  @Override
  public String myId() {
    return id;
  }

  @Override
  public String myShardId() {
    return shardId;
  }

  @Override
  public boolean leads() {
    return journal.leads();
  }

  /** Whether it leads, and has been given its slots. */
  public boolean isServing() {
    return leads() && foundedInTerm == journal.member().term();
  }

  @Override
  public long offsetOf(String memberId) {
    return node.catalog().current().membershipsOf(shardId).all().stream()
        .filter(membership -> membership.id().equals(memberId))
        .mapToLong(
            membership ->
                Math.max(0, journal.member().commitIndexes().getOrDefault(membership.node(), 0L)))
        .sum();
  }

  private @Nullable InetSocketAddress addressOn(String nodeId) {
    Catalog catalog = node.catalog().current();
    NodeEntry host = catalog.node(nodeId);
    Membership membership = catalog.membershipsOf(shardId).on(nodeId);
    Membership.Ports at = membership == null ? null : membership.ports();
    return host == null || at == null
        ? null
        : InetSocketAddress.createUnresolved(host.host(), at.first());
  }

  /** Serves clients on these ports, in place of any others. */
  void listen(Membership.Ports wanted, String unixSocket) {
    stopListening();
    Engine engine = broker.unwrap(Engine.class);
    engine.run(
        () -> {
          engine.settings().set(Directives.PORT, Integer.toString(wanted.plain()));
          engine.settings().set(TlsDirectives.PORT, Integer.toString(wanted.tls()));
          engine.settings().set(Directives.UNIXSOCKET, unixSocket);
        });
    server = RespServer.startAsConfigured(broker);
    ports = wanted;
  }

  /**
   * Limits the replica to one of {@code parts} equal parts of the node's heap and memory limits.
   */
  void shareHeap(int parts, NodeSettings limits) {
    HeapShares part = HeapShares.oneOf(parts);
    if (!part.equals(heap)) {
      Engine engine = broker.unwrap(Engine.class);
      // CONFIG SET would wait for a commit, which never comes to a leader that has lost its
      // majority.
      engine.run(
          () -> {
            engine.settings().setHeap(part);
            limits.memoryShares(parts).forEach(engine.settings()::set);
            engine.memory().configure();
          });
      heap = part;
    }
  }

  /** Has these ports published, without serving on them yet. */
  void reserve(Membership.Ports wanted) {
    ports = wanted;
  }

  boolean isListening() {
    return server != null;
  }

  /**
   * Has the first leader store the shard's slots. No slot moves to or from a shard before that, so
   * every version of the catalog gives it the same ones.
   */
  void foundIfLeading() {
    long term = journal.member().term();
    if (foundedInTerm != term && leads()) {
      BitSet slots = node.catalog().current().owners().slotsOf(shardId);
      Engine engine = broker.unwrap(Engine.class);
      boolean founded =
          engine.call(
              () -> {
                if (leads() && engine.writeRefusal() == null && engine.busyError() == null) {
                  engine.router().slots().found(slots);
                }
                return engine.router().slots().isFounded();
              });
      foundedInTerm = founded ? term : foundedInTerm;
    }
  }

  @Override
  public void close() {
    try (broker) {
      stopListening();
    }
  }

  private void stopListening() {
    RespServer open = server;
    if (open != null) {
      server = null;
      open.close();
    }
  }
}
