package dev.millrace.cluster.move;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.broker.Broker;
import dev.millrace.broker.internal.assembly.EngineAssembly;
import dev.millrace.broker.internal.block.BlockStore;
import dev.millrace.broker.internal.bytes.Bytes;
import dev.millrace.broker.internal.bytes.HashSlot;
import dev.millrace.broker.internal.cluster.ClusterView;
import dev.millrace.broker.internal.cluster.SlotRange;
import dev.millrace.broker.internal.cluster.Topology;
import dev.millrace.broker.internal.engine.Engine;
import dev.millrace.broker.time.ManualClock;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Three shards of one broker each, whose moves run on the test's thread. The first starts with all
 * slots. A test can act at each point where a move waits.
 */
final class SimulatedCluster implements AutoCloseable {
  /** Stands between a source and its target. */
  @FunctionalInterface
  interface Network {
    void carry(Request request, Runnable delivery);
  }

  final ManualClock clock = new ManualClock(Instant.parse("2030-01-01T00:00:00Z"));
  final Shard a;
  final Shard b;
  final Shard c;
  final List<Shard> shards;
  Network network = (request, delivery) -> delivery.run();

  /** Runs before a step waits for its commit, or reads or changes the catalog. */
  Runnable beforeWait = () -> {};

  private final SplittableRandom random;
  private final @Nullable BlockStore blocksOfFirst;
  private final List<Broker> brokers = new ArrayList<>();
  private final Map<String, BitSet> listed = new TreeMap<>();
  private final Map<String, BitSet> wanted = new TreeMap<>();
  private volatile Topology topology;

  final class Shard implements ClusterView, ClusterContext {
    final String id;
    final int port;
    Broker broker;
    SimulatedLog log;
    SlotMover mover;

    private Shard(String id, int port, int slotCount) {
      this.id = id;
      this.port = port;
      BitSet slots = new BitSet();
      slots.set(0, slotCount);
      listed.put(id, slots);
      wanted.put(id, (BitSet) slots.clone());
      startFrom(List.of());
      broker
          .unwrap(Engine.class)
          .run(() -> broker.unwrap(Engine.class).router().slots().found(slots));
      log.durability(log.readBarrier());
    }

    void failOver() {
      startFrom(log.depose(random));
    }

    void startFrom(List<byte[]> records) {
      log = new SimulatedLog(records, () -> beforeWait.run());
      log.blocks = id.equals("a") ? blocksOfFirst : null;
      broker =
          Broker.builder()
              .clock(clock)
              .seed(random.nextLong())
              .customize(EngineAssembly.class, parts -> parts.journal(log).replicaOf(this))
              .build();
      brokers.add(broker);
      mover = new SlotMover(id, broker, this);
    }

    boolean serves(String tag) {
      return broker
          .unwrap(Engine.class)
          .call(() -> broker.unwrap(Engine.class).router().slots().serves(slotOf(tag)));
    }

    @Override
    public Topology topology() {
      return topology;
    }

    @Override
    public String myId() {
      return id;
    }

    @Override
    public String myShardId() {
      return id;
    }

    @Override
    public boolean leads() {
      return true;
    }

    @Override
    public long offsetOf(String memberId) {
      return 0;
    }

    @Override
    public SlotPlan knownPlan() {
      return new SlotPlan(Map.copyOf(listed), new TreeMap<>(wanted));
    }

    @Override
    public SlotPlan currentPlan() {
      beforeWait.run();
      return knownPlan();
    }

    @Override
    public void claim(Supplier<BitSet> served) {
      BitSet slots = served.get();
      beforeWait.run();
      give(listed, slots, id);
      publishTopology();
    }

    @Override
    public void reviewSharedState() {}

    @Override
    public CompletableFuture<?> send(String target, byte[] request, Duration timeout) {
      Shard shard = shards.stream().filter(each -> each.id.equals(target)).findAny().orElseThrow();
      try {
        network.carry(Request.fromBytes(request), () -> shard.mover.receive(request));
        return CompletableFuture.completedFuture(true);
      } catch (RuntimeException e) {
        return CompletableFuture.failedFuture(e);
      }
    }
  }

  SimulatedCluster(long seed) {
    this(seed, null);
  }

  SimulatedCluster(long seed, @Nullable BlockStore blocksOfFirst) {
    this.blocksOfFirst = blocksOfFirst;
    random = new SplittableRandom(seed);
    a = new Shard("a", 7001, HashSlot.COUNT);
    b = new Shard("b", 7002, 0);
    c = new Shard("c", 7003, 0);
    shards = List.of(a, b, c);
    publishTopology();
  }

  static int slotOf(String tag) {
    return HashSlot.of(Bytes.of(tag));
  }

  void want(String tag, Shard shard) {
    BitSet slot = new BitSet();
    slot.set(slotOf(tag));
    give(wanted, slot, shard.id);
  }

  /** Lets the shards work until none has anything to do. */
  void settle() {
    boolean busy = true;
    while (busy) {
      busy = false;
      for (Shard shard : shards) {
        busy |= shard.mover.work();
      }
    }
    assertThat(listed).isEqualTo(wanted);
  }

  boolean isAsWanted() {
    return listed.equals(wanted);
  }

  @Override
  public void close() {
    brokers.forEach(Broker::close);
  }

  private static void give(Map<String, BitSet> map, BitSet slots, String shard) {
    map.replaceAll(
        (id, before) -> {
          BitSet after = (BitSet) before.clone();
          after.andNot(slots);
          if (id.equals(shard)) {
            after.or(slots);
          }
          return after;
        });
  }

  private void publishTopology() {
    topology =
        new Topology(
            1,
            shards.stream()
                .map(
                    shard ->
                        new Topology.Shard(
                            shard.id,
                            SlotRange.of(listed.get(shard.id)),
                            new Topology.Member(shard.id, "127.0.0.1", shard.port, 0, 0, true),
                            List.of(),
                            true,
                            1))
                .toList());
  }
}
