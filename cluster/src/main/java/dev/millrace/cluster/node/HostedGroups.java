package dev.millrace.cluster.node;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.SECONDS;

import dev.millrace.broker.internal.config.Directives;
import dev.millrace.broker.internal.config.Host;
import dev.millrace.broker.journal.JournalException;
import dev.millrace.cluster.catalog.Catalog;
import dev.millrace.cluster.catalog.Membership;
import dev.millrace.cluster.catalog.Memberships;
import dev.millrace.cluster.catalog.NodeCatalog;
import dev.millrace.cluster.catalog.Recovery;
import dev.millrace.cluster.catalog.ShardEntry;
import dev.millrace.cluster.node.NodeDirectory.Holding;
import dev.millrace.cluster.raft.RaftMember;
import dev.millrace.cluster.raft.RaftNode;
import dev.millrace.cluster.rpc.Peer;
import dev.millrace.cluster.thread.ParallelClose;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Runs a Raft member for each membership that the catalog gives this node, and deletes the members
 * that it no longer lists. One thread at a time may call, but any may ask what is running.
 */
final class HostedGroups implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(HostedGroups.class);
  private static final Membership.Ports NO_PORTS = new Membership.Ports(0, 0);
  private static final long REVIVAL_GAP_NANOS = SECONDS.toNanos(5);

  final List<ReplicaListener> listeners = new CopyOnWriteArrayList<>();
  final TopologyCache topologyCache;

  private final Map<String, Replica> replicas = new ConcurrentHashMap<>();
  private final NodeSettings settings;
  private final NodeDirectory directory;
  private final RaftNode raft;
  private final NodeCatalog store;
  private final Host host;
  private volatile @Nullable RaftMember voter;
  private long lastRevivalNanos = System.nanoTime();

  HostedGroups(
      NodeSettings settings, NodeDirectory directory, RaftNode raft, NodeCatalog store, Host host) {
    this.settings = settings;
    this.directory = directory;
    this.raft = raft;
    this.store = store;
    this.host = host;
    topologyCache = new TopologyCache(raft.id(), store, replicas.values());
  }

  /** By the shard's number. */
  List<Replica> replicas() {
    return replicas.values().stream()
        .sorted(Comparator.comparingInt(Replica::shardNumber))
        .toList();
  }

  @Nullable Replica replica(String shardId) {
    return replicas.get(shardId);
  }

  /** This node's member of the catalog's group, if it has one. */
  @Nullable RaftMember voter() {
    return voter;
  }

  void reconcile(Catalog catalog) throws IOException {
    for (Map.Entry<String, Holding> holding : directory.holdings().entrySet()) {
      Membership membership = catalog.membershipsOf(holding.getKey()).on(raft.id());
      if (membership == null || !membership.id().equals(holding.getValue().membership())) {
        drop(holding.getKey());
      } else if (membership.phase() != Membership.Phase.LEAVING) {
        recoverIfDue(catalog, holding.getKey());
        stopIfDead(holding.getKey());
      }
    }
    // One group's trouble must not keep the others from starting.
    List<RuntimeException> failures = new ArrayList<>();
    if (voter == null && mayHost(catalog, catalog.id())) {
      try {
        claim(catalog.id(), requireNonNull(catalog.voters().on(raft.id())), "the catalog");
        voter = store.hostVoter(founders(catalog, catalog.voters()));
      } catch (IOException e) {
        failures.add(new JournalException("Cannot open the catalog's log: " + e.getMessage(), e));
      } catch (RuntimeException e) {
        failures.add(e);
      }
    }
    List<ShardEntry> shards =
        catalog.shards().stream()
            .filter(shard -> mayHost(catalog, shard.id()))
            .sorted(Comparator.comparing(shard -> !shard.preferred().equals(raft.id())))
            .toList();
    Map<String, Integer> heapParts = catalog.heapParts();
    for (ShardEntry shard : shards) {
      try {
        int parts = requireNonNull(heapParts.get(shard.id()));
        Replica running = replicas.get(shard.id());
        Replica replica = running == null ? start(catalog, shard, parts) : running;
        replica.foundIfLeading();
        listen(catalog, replica);
        replica.shareHeap(parts, settings);
      } catch (RuntimeException e) {
        failures.add(e);
      }
    }
    if (!failures.isEmpty()) {
      throw failures.get(0);
    }
  }

  @Override
  public void close() {
    ParallelClose.close(replicas.keySet(), this::stop);
    Optional.ofNullable(store.copy()).ifPresent(catalog -> stop(catalog.id()));
  }

  private boolean mayHost(Catalog catalog, String group) {
    Membership membership = catalog.membershipsOf(group).on(raft.id());
    return membership != null
        && (membership.phase() != Membership.Phase.JOINING || catalog.shadowed(group).isEmpty());
  }

  private List<Peer> founders(Catalog catalog, Memberships memberships) {
    return catalog.peers(
        requireNonNull(memberships.on(raft.id())).founder() ? memberships.founders() : List.of());
  }

  /**
   * Records that this node stores a group. The files are made first, so a recorded group without
   * files has lost them.
   */
  private void claim(String group, Membership membership, String name) throws IOException {
    if (!directory.holdings().containsKey(group)) {
      raft.prepare(group);
      directory.hold(group, new Holding(membership.id(), NO_PORTS));
    } else if (!raft.stores(group)) {
      // It would forget its votes, and the entries that it has acknowledged.
      throw new JournalException(
          "The log of %s is missing from %s; replace this node by a new one"
              .formatted(name, directory.root()));
    }
  }

  private Replica start(Catalog catalog, ShardEntry shard, int heapParts) throws IOException {
    Membership membership = requireNonNull(shard.memberships().on(raft.id()));
    claim(shard.id(), membership, "shard " + shard.number());
    Replica replica =
        new Replica(
            new Replica.NodeContext(raft, store, topologyCache, host),
            shard,
            membership,
            founders(catalog, shard.memberships()),
            settings.forReplica(shard, heapParts));
    replicas.put(shard.id(), replica);
    listeners.forEach(listener -> listener.started(replica));
    return replica;
  }

  /** A replica keeps its ports, unless the node's own have fallen vacant or its own are taken. */
  private void listen(Catalog catalog, Replica replica) throws IOException {
    Map<String, Holding> holdings = directory.holdings();
    List<Membership.Ports> held = holdings.values().stream().map(Holding::ports).toList();
    boolean vacant = !held.contains(settings.ports());
    if (replica.isListening() && !vacant) {
      return;
    }
    Membership.Ports ports =
        vacant ? settings.ports() : requireNonNull(holdings.get(replica.myShardId())).ports();
    boolean first = ports.equals(settings.ports());
    if (!first && !(isLike(settings.ports(), ports) && PortChooser.areFree(settings, ports))) {
      ports = PortChooser.choose(settings, catalog, held);
    }
    directory.hold(replica.myShardId(), new Holding(replica.myId(), ports));
    if (catalog.isFounding() && !replica.isListening()) {
      // A new cluster lets clients in only when every shard has a leader, so that the first client
      // is told of every slot.
      replica.reserve(ports);
      return;
    }
    replica.listen(ports, first ? settings.settings().get(Directives.UNIXSOCKET) : "");
    LOG.info("Shard {} is served on port {}", replica.shardNumber(), ports.first());
  }

  private static boolean isLike(Membership.Ports some, Membership.Ports others) {
    return (some.plain() == 0) == (others.plain() == 0) && (some.tls() == 0) == (others.tls() == 0);
  }

  /** Ratis stops a member whose disk has failed. It is started again, in case that has passed. */
  private void stopIfDead(String group) {
    RaftMember member = memberOf(group);
    if (member != null
        && !member.isAlive()
        && System.nanoTime() - lastRevivalNanos > REVIVAL_GAP_NANOS) {
      lastRevivalNanos = System.nanoTime();
      LOG.warn("The member of group {} has stopped, and is started again", group);
      stop(group);
    }
  }

  /** The member then starts again, alone. */
  private void recoverIfDue(Catalog catalog, String group) throws IOException {
    RaftMember member = memberOf(group);
    if (member != null) {
      // The catalog is read after the members, since it lists a new member before Raft does.
      List<Peer> members = member.members();
      if (Recovery.isDue(store.current(), group, raft.id(), members)) {
        LOG.warn("Group {} has lost its majority, and goes on from this node's log", group);
        stop(group);
        raft.dropOtherMembers(group, catalog.peers(List.of(raft.id())).get(0));
      }
    }
  }

  private @Nullable RaftMember memberOf(String group) {
    Replica replica = replicas.get(group);
    if (replica != null) {
      return replica.journal().member();
    }
    return group.equals(store.current().id()) ? voter : null;
  }

  private void drop(String group) throws IOException {
    Replica replica = replicas.get(group);
    stop(group);
    raft.delete(group);
    directory.release(group);
    if (replica != null) {
      LOG.info("Shard {} has left this node", replica.shardNumber());
    }
  }

  private void stop(String group) {
    Replica replica = replicas.remove(group);
    RaftMember member = voter;
    if (replica != null) {
      try (replica) {
        listeners.forEach(listener -> listener.stopping(replica));
      }
    } else if (member != null && group.equals(store.current().id())) {
      voter = null;
      member.close();
    }
  }
}
