package dev.millrace.cluster.node;

import dev.millrace.broker.internal.cluster.Topology;
import dev.millrace.broker.internal.command.Engine;
import dev.millrace.broker.internal.config.Settings;
import dev.millrace.broker.journal.JournalException;
import dev.millrace.cluster.catalog.Catalog;
import dev.millrace.cluster.catalog.CatalogStore;
import dev.millrace.cluster.catalog.NodeCatalog;
import dev.millrace.cluster.catalog.NodeEntry;
import dev.millrace.cluster.fabric.Fabric;
import dev.millrace.cluster.raft.ClusterKey;
import dev.millrace.cluster.raft.RaftNode;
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
  private final Fabric fabric;
  private final Hosting hosting;
  private final Leading leading;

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
    this(given, key, RaftNode.PATIENCE);
  }

  /** A node with another {@link RaftNode#PATIENCE}. */
  public ClusterNode(Settings given, ClusterKey key, Duration patience) {
    settings = NodeSettings.of(given);
    boolean started = false;
    try {
      NodeDirectory directory = own(NodeDirectory.open(settings));
      self = directory.self();
      PortChooser.requireFree(settings, settings.ports());
      raft = own(listen(directory, key, patience));
      raft.vitals().onFailure(cause -> LOG.error("A vital thread of this node has died", cause));
      catalog = own(new NodeCatalog(directory.catalogFile(), raft));
      fabric = own(new Fabric(self.id(), raft, catalog));
      hosting = own(new Hosting(settings, directory, raft, catalog, new NodeHost(stopReason)));
      leading = new Leading(self.id(), catalog, hosting);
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

  /** Of use once the node {@linkplain #isMember is a member}, as it is if it has a replica. */
  public CatalogStore catalog() {
    return catalog;
  }

  public Fabric fabric() {
    return fabric;
  }

  public boolean isMember() {
    Catalog copy = catalog.copy();
    return copy != null && copy.node(self.id()) != null;
  }

  /** Who leads each shard, which is known here sooner than in the catalog. */
  public Topology topology() {
    return hosting.topologies.current();
  }

  /** By the shard's number. */
  public List<Replica> replicas() {
    return hosting.replicas();
  }

  public @Nullable Replica replica(String shardId) {
    return hosting.replica(shardId);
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

  private RaftNode listen(NodeDirectory directory, ClusterKey key, Duration patience) {
    try {
      return RaftNode.start(
          directory.root(), self.id(), settings.busHost(), self.busPort(), key, patience);
    } catch (IOException e) {
      throw new UncheckedIOException(e.getMessage(), e);
    }
  }

  private void run() throws IOException {
    RollCall rollCall = new RollCall(raft.calls(), catalog, hosting);
    List<Loop> talking =
        List.of(
            loop("reporting", leading::report),
            loop("changing members", leading::changeMembers),
            loop("calling the roll", rollCall::round));
    Loop reconciling = loop("hosting", latest -> reconcile(latest, talking.get(0)));
    Runnable wakeAll =
        () -> {
          reconciling.wake();
          talking.forEach(Loop::wake);
        };
    catalog.onChange(wakeAll);
    hosting.listeners.add(
        new ReplicaListener() {
          @Override
          public void started(Replica replica) {
            replica.broker().unwrap(Engine.class).vitals().onFailure(raft.vitals()::fail);
            replica.journal().onRoleChange(wakeAll);
            fabric.attach(replica.myShardId(), replica.broker());
          }

          @Override
          public void stopping(Replica replica) {
            fabric.detach(replica.myShardId());
          }
        });
    NodeCalls.serve(raft, this::report, rollCall, catalog);
    if (catalog.copy() != null) {
      hosting.reconcile(catalog.current());
    }
    loops.add(reconciling);
    loops.addAll(talking);
    loops.forEach(loop -> own(loop).start());
    parts.push(() -> talking.forEach(Loop::interrupt));
  }

  private void reconcile(Catalog latest, Loop reporting) throws IOException {
    hosting.reconcile(latest);
    leading.steer(latest);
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
        replicas().stream()
            .filter(Replica::isListening)
            .map(replica -> NodeReport.ReplicaReport.of(replica, fabric))
            .toList());
  }

  private <T extends AutoCloseable> T own(T part) {
    parts.push(part);
    return part;
  }
}
