package dev.millrace.cluster.node;

import dev.millrace.broker.internal.cluster.Topology;
import dev.millrace.broker.internal.config.Settings;
import dev.millrace.broker.internal.engine.Engine;
import dev.millrace.broker.journal.JournalException;
import dev.millrace.cluster.catalog.Catalog;
import dev.millrace.cluster.catalog.CatalogStore;
import dev.millrace.cluster.catalog.NodeCatalog;
import dev.millrace.cluster.catalog.NodeEntry;
import dev.millrace.cluster.crossshard.CrossShard;
import dev.millrace.cluster.raft.RaftNode;
import dev.millrace.cluster.rpc.ClusterKey;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One node of a cluster. It compares itself with its copy of the catalog again and again, and takes
 * the next step towards it, so whatever a crash interrupts goes on afterwards. Any thread may call.
 */
public final class ClusterNode implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(ClusterNode.class);

  private final Deque<AutoCloseable> parts = new ArrayDeque<>();
  private final CompletableFuture<String> stopReason = new CompletableFuture<>();
  private final List<Loop> loops = new ArrayList<>();
  private final NodeSettings settings;
  private final NodeEntry self;
  private final RaftNode raft;
  private final NodeCatalog catalog;
  private final CrossShard crossShard;
  private final OverrideSync overrideSync;
  private final HostedGroups groups;
  private final LeaderDuties duties;

  private interface Step {
    void towards(Catalog catalog) throws IOException;
  }

  /**
   * Recovers and serves what its directory holds. A new node waits to be made part of a cluster.
   *
   * @throws SettingException if the settings do not suit it or its directory
   * @throws JournalException if its directory cannot be used
   * @throws UncheckedIOException if it cannot listen
   */
  public ClusterNode(Settings given, ClusterKey key) {
    this(given, key, RaftNode.ELECTION_TIMEOUT);
  }

  /** A node with another {@link RaftNode#ELECTION_TIMEOUT}. */
  public ClusterNode(Settings given, ClusterKey key, Duration electionTimeout) {
    settings = NodeSettings.of(given);
    boolean started = false;
    try {
      NodeDirectory directory = own(NodeDirectory.open(settings));
      self = directory.self();
      PortChooser.requireFree(settings, settings.ports());
      raft = own(listen(directory, key, electionTimeout));
      raft.vitals().onFailure(cause -> LOG.error("A vital thread of this node has died", cause));
      catalog = own(new NodeCatalog(directory.catalogFile(), raft));
      raft.shutOut(catalog::lostNodes);
      crossShard = own(new CrossShard(self.id(), raft, catalog));
      overrideSync =
          own(new OverrideSync(catalog, own(new OverridePublisher(catalog, raft.dataCalls()))));
      groups = own(new HostedGroups(settings, directory, raft, catalog, new NodeHost(stopReason)));
      duties = new LeaderDuties(self.id(), catalog, groups);
      run();
      started = true;
    } catch (IOException e) {
      throw new JournalException("Cannot use " + settings.directory() + ": " + e.getMessage(), e);
    } finally {
      if (!started) {
        close();
      }
    }
  }

  public NodeEntry self() {
    return self;
  }

  public RaftNode raft() {
    return raft;
  }

  /**
   * The catalog can be read only once the node {@linkplain #isMember is a member}, as it is if it
   * has a replica.
   */
  public CatalogStore catalog() {
    return catalog;
  }

  public CrossShard crossShard() {
    return crossShard;
  }

  public boolean isMember() {
    Catalog copy = catalog.copy();
    return copy != null && copy.node(self.id()) != null;
  }

  /** Who leads each shard, which is known here sooner than in the catalog. */
  public Topology topology() {
    return groups.topologyCache.current();
  }

  /** By the shard's number. */
  public List<Replica> replicas() {
    return groups.replicas();
  }

  public @Nullable Replica replica(String shardId) {
    return groups.replica(shardId);
  }

  /** Completes when a client has sent {@code SHUTDOWN}, or the cluster has removed this node. */
  public CompletableFuture<String> stopReason() {
    return stopReason;
  }

  /** Stops with no word to the others, who must notice and elect as after a crash. */
  public synchronized void abandon() throws IOException {
    loops.forEach(Loop::close);
    raft.close();
    close();
  }

  /** Hands its shards to other leaders as it stops. Closing again does nothing. */
  @Override
  public synchronized void close() {
    while (!parts.isEmpty()) {
      try {
        parts.pop().close();
      } catch (Exception e) {
        LOG.warn("A part of the node did not close cleanly", e);
      }
    }
  }

  private RaftNode listen(NodeDirectory directory, ClusterKey key, Duration electionTimeout) {
    try {
      return RaftNode.start(
          directory.root(), self.id(), settings.busHost(), self.busPort(), key, electionTimeout);
    } catch (IOException e) {
      throw new UncheckedIOException(e.getMessage(), e);
    }
  }

  private void run() throws IOException {
    CatalogSync catalogSync = new CatalogSync(raft.calls(), catalog, groups);
    List<Loop> talking =
        List.of(
            loop("reporting", duties::report),
            loop("changing members", duties::changeMembers),
            loop("syncing the catalog", catalogSync::round));
    Loop reconciling = loop("hosting", latest -> reconcile(latest, talking.get(0)));
    Runnable wakeAll =
        () -> {
          reconciling.wake();
          talking.forEach(Loop::wake);
        };
    catalog.onChange(wakeAll);
    groups.listeners.add(
        new ReplicaListener() {
          @Override
          public void started(Replica replica) {
            replica.broker().unwrap(Engine.class).vitals().onFailure(raft.vitals()::fail);
            replica.journal().onRoleChange(wakeAll);
            crossShard.attach(replica.myShardId(), replica.broker());
          }

          @Override
          public void stopping(Replica replica) {
            crossShard.detach(replica.myShardId());
          }
        });

    groups.listeners.add(0, overrideSync);
    NodeCalls.serve(raft, this::report, catalogSync, overrideSync, catalog);
    if (catalog.copy() != null) {
      catalogSync.catchUp(catalog.current(), self.id());
      groups.reconcile(catalog.current());
    }
    loops.add(reconciling);
    loops.addAll(talking);
    loops.forEach(loop -> own(loop).start());
    parts.push(() -> talking.forEach(Loop::interrupt));
  }

  private void reconcile(Catalog latest, Loop reporting) throws IOException {
    groups.reconcile(latest);
    duties.steer(latest);
    reporting.wake();
    if (latest.node(self.id()) == null) {
      stopReason.complete("its removal from the cluster");
    }
  }

  private Loop loop(String name, Step step) {
    return new Loop(
        name,
        raft.vitals(),
        () -> {
          Catalog copy = catalog.copy();
          if (copy != null) {
            step.towards(copy);
          }
        });
  }

  private NodeReport report() {
    return new NodeReport(
        self,
        catalog.copy(),
        settings.settings().dataLimitBytes(),
        raft.disk().reserve.headroomBytes(),
        replicas().stream()
            .filter(replica -> replica.isListening() && replica.journal().member().isAlive())
            .map(replica -> NodeReport.ReplicaReport.of(replica, crossShard))
            .toList());
  }

  private <T extends AutoCloseable> T own(T part) {
    parts.push(part);
    return part;
  }
}
