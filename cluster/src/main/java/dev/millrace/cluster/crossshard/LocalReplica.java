package dev.millrace.cluster.crossshard;

import dev.millrace.broker.Broker;
import dev.millrace.broker.internal.bytes.Bytes;
import dev.millrace.broker.internal.bytes.Longs;
import dev.millrace.broker.internal.engine.Engine;
import dev.millrace.broker.internal.engine.LeaderSteps;
import dev.millrace.broker.internal.keyspace.KeyTransfer;
import dev.millrace.broker.internal.keyspace.Keyspace;
import dev.millrace.cluster.catalog.CatalogStore;
import dev.millrace.cluster.catalog.Routes;
import dev.millrace.cluster.move.ClusterContext;
import dev.millrace.cluster.move.SlotMover;
import dev.millrace.cluster.move.SlotPlan;
import dev.millrace.cluster.transfer.ShardBackups;
import dev.millrace.cluster.transfer.ShardImport;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.BitSet;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;

/** One replica on this node, as it follows the catalog's slots and routes. Any thread may call. */
final class LocalReplica implements ClusterContext {
  static final String MOVE_CALL = "move";

  private static final String SECTION = "catalog";
  private static final String ROUTES_VERSION = "routes";

  final String shardId;
  final Broker broker;
  final LeaderSteps steps;
  final SlotMover mover;
  final OutboxForwarder forwarder;
  final ShardImport fileImport;
  final ShardBackups backups;
  private final CatalogStore store;
  private final PlanCache plans;
  private final ShardCalls calls;

  LocalReplica(
      String shardId,
      Broker broker,
      CatalogStore store,
      PlanCache plans,
      ShardCalls calls,
      RemoteCommands commands) {
    this.shardId = shardId;
    this.broker = broker;
    this.store = store;
    this.plans = plans;
    this.calls = calls;
    steps = new LeaderSteps(broker.unwrap(Engine.class));
    forwarder = new OutboxForwarder(broker, commands);
    mover = new SlotMover(shardId, broker, this);
    fileImport = new ShardImport(broker, mover, this::adopt);
    backups = new ShardBackups(broker, forwarder.holds);
  }

  @Override
  public SlotPlan knownPlan() {
    return plans.of(store.current());
  }

  @Override
  public SlotPlan currentPlan() {
    try {
      return plans.of(store.latest());
    } catch (IOException e) {
      throw new UncheckedIOException(e.getMessage(), e);
    }
  }

  @Override
  public void claim(Supplier<BitSet> served) {
    try {
      store.update(
          catalog -> catalog.withOwners(catalog.owners().with(served.get(), shardId)).tidied());
    } catch (IOException e) {
      throw new UncheckedIOException(e.getMessage(), e);
    }
  }

  @Override
  public void reviewSharedState() {
    steps.run(() -> adopt(store.current().routes()));
  }

  @Override
  public CompletableFuture<?> send(String shard, byte[] request, Duration timeout) {
    return calls.call(shard, MOVE_CALL, request, timeout);
  }

  /**
   * Stores the routes in the shard, unless it has newer ones, which an earlier leader's copy of the
   * catalog may have held. It must run in a step.
   */
  void adopt(Routes routes) {
    Keyspace keyspace = broker.unwrap(Engine.class).keyspace();
    byte[] known = keyspace.metadata().section(SECTION).get(ROUTES_VERSION);
    if (routes.version() > (known == null ? 0 : Longs.parse(known))) {
      keyspace.metadata().put(SECTION, ROUTES_VERSION, Longs.format(routes.version()));
      new KeyTransfer(keyspace)
          .replaceRoutes(routes.byName().values().stream().map(Bytes::of).toList());
    }
  }
}
