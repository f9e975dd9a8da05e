package dev.millrace.cluster.crossshard;

import static java.util.Objects.requireNonNullElse;

import dev.millrace.broker.Broker;
import dev.millrace.broker.internal.bytes.Bytes;
import dev.millrace.broker.internal.engine.Engine;
import dev.millrace.cluster.bus.Bus;
import dev.millrace.cluster.catalog.CatalogStore;
import dev.millrace.cluster.move.SlotRepair;
import dev.millrace.cluster.raft.RaftNode;
import dev.millrace.cluster.transfer.ShardBackups;
import dev.millrace.cluster.transfer.ShardImport;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/**
 * Connects a node's replicas to the other shards, for slot moves, published messages, expiry routes
 * and the jobs that those make. Any thread may call.
 */
public final class CrossShard implements AutoCloseable {
  private final Map<String, LocalReplica> replicas = new ConcurrentHashMap<>();
  private final PlanCache plans = new PlanCache();
  private final CatalogStore store;
  private final ShardCalls calls;
  private final Bus bus;
  private final RoutePublisher routes;
  private final RemoteCommands commands;

  public CrossShard(String nodeId, RaftNode node, CatalogStore store) {
    this.store = store;
    calls = new ShardCalls(node, store);
    bus = new Bus(new BusPeers(nodeId, store, node.calls()));
    routes = new RoutePublisher(store, calls);
    commands = new RemoteCommands(store, calls);
    calls.handle(
        RemoteCommands.CALL, (shard, request) -> commands.receive(replica(shard).broker, request));
    node.handle(BusPeers.CALL, request -> bus.receive(request).thenApply(done -> Bytes.EMPTY));
    calls.handle(
        RoutePublisher.CALL, (shard, request) -> RoutePublisher.receive(replica(shard), request));
    calls.handle(
        LocalReplica.MOVE_CALL,
        (shard, request) -> {
          replica(shard).mover.receive(request);
          return Bytes.EMPTY;
        });
    calls.handle(SlotRepair.CALL, (shard, request) -> replica(shard).mover.repair(request));
    ShardImport.handlers()
        .forEach(
            (name, handler) ->
                calls.handle(
                    name, (shard, request) -> handler.apply(replica(shard).fileImport, request)));
    ShardBackups.handlers()
        .forEach(
            (name, handler) ->
                calls.handle(
                    name, (shard, id) -> handler.apply(replica(shard).backups, Bytes.text(id))));
  }

  /** Connects a replica. Call it before the replica serves clients. */
  public void attach(String shardId, Broker broker) {
    LocalReplica replica = new LocalReplica(shardId, broker, store, plans, calls, commands);
    Engine engine = broker.unwrap(Engine.class);
    engine.run(() -> engine.router().shareRoutes(routes.forReplica(engine)));
    bus.attach(shardId, broker.unwrap(Engine.class));
    replicas.put(shardId, replica);
    replica.mover.start();
    replica.forwarder.start();
  }

  /** Stops a replica's work with other shards. Call it before the replica closes. */
  public void detach(String shardId) {
    LocalReplica replica = replicas.remove(shardId);
    if (replica != null) {
      replica.backups.close();
      replica.forwarder.close();
      replica.mover.close();
      bus.detach(replica.broker.unwrap(Engine.class));
    }
  }

  /** Why this node's replica of a shard last failed to move slots; empty if it did not. */
  public String moveProblem(String shardId) {
    LocalReplica replica = replicas.get(shardId);
    return requireNonNullElse(replica == null ? null : replica.mover.problem(), "");
  }

  public long droppedMessages() {
    return bus.droppedMessages();
  }

  @Override
  public void close() {
    List.copyOf(replicas.keySet()).forEach(this::detach);
    routes.close();
    bus.close();
  }

  private LocalReplica replica(String shardId) {
    LocalReplica replica = replicas.get(shardId);
    if (replica == null) {
      throw new IllegalStateException("the node has no replica of that shard");
    }
    return replica;
  }
}
