package dev.millrace.broker.internal.cluster;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.broker.Broker;
import dev.millrace.broker.BrokerConnection;
import dev.millrace.broker.Reply;
import dev.millrace.broker.TestBroker;
import dev.millrace.broker.internal.assembly.EngineAssembly;
import dev.millrace.broker.internal.bytes.Bytes;
import dev.millrace.broker.internal.bytes.HashSlot;
import dev.millrace.broker.internal.cluster.SlotOwnership.Standing;
import dev.millrace.broker.internal.cluster.SlotOwnership.State;
import dev.millrace.broker.internal.engine.Engine;
import dev.millrace.broker.time.ManualClock;
import java.time.Duration;
import java.time.Instant;
import java.util.BitSet;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** A replica's answers through elections and moves, which a cluster passes too quickly to show. */
class RouterTest {
  private static final int SLOT = HashSlot.of(Bytes.of("a"));

  private final ManualClock clock = new ManualClock(Instant.EPOCH);
  private final View view = new View();
  private final Broker broker =
      Broker.builder()
          .clock(clock)
          .customize(EngineAssembly.class, parts -> parts.replicaOf(view))
          .build();
  private final BrokerConnection client = broker.connect();

  private static final class View implements ClusterView {
    String owner = "here";
    boolean leads = true;

    @Override
    public Topology topology() {
      return new Topology(1, List.of(shard("here", 7000, leads), shard("there", 7001, true)));
    }

    @Override
    public String myId() {
      return "here";
    }

    @Override
    public String myShardId() {
      return "here";
    }

    @Override
    public boolean leads() {
      return leads;
    }

    @Override
    public long offsetOf(String memberId) {
      return 0;
    }

    private Topology.Shard shard(String id, int port, boolean led) {
      List<SlotRange> slots = id.equals(owner) ? List.of(new SlotRange(SLOT, SLOT)) : List.of();
      Topology.Member master = new Topology.Member(id, "host", port, 0, 0, true);
      return new Topology.Shard(id, slots, master, List.of(), led, 1);
    }
  }

  @BeforeEach
  void found() {
    broker
        .unwrap(Engine.class)
        .run(() -> broker.unwrap(Engine.class).router().slots().found(new BitSet()));
    stand(Standing.SERVED);
  }

  @AfterEach
  void close() {
    broker.close();
  }

  @Test
  void aCommandWaitsForAnElectionButNotForLong() {
    view.leads = false;
    CompletableFuture<Reply> early = client.callAsync("INCR", "a");
    clock.advance(Duration.ofSeconds(1));
    view.leads = true;
    clock.advance(Duration.ofMillis(10));
    assertThat(early.join().asLong()).isEqualTo(1);

    view.leads = false;
    CompletableFuture<Reply> late = client.callAsync("INCR", "a");
    clock.advance(Duration.ofSeconds(2));
    assertThatThrownBy(late::join).hasMessageContaining("CLUSTERDOWN");
    assertThat(run("INCR a")).startsWith("-CLUSTERDOWN");
  }

  @Test
  void aSlotThatLeavesIsHeldThenAskedForThenMoved() {
    CompletableFuture<Reply> blocked = broker.connect().callAsync("BLPOP", "{a}list", 0);
    BrokerConnection transaction = broker.connect();
    transaction.call("MULTI");
    transaction.call("INCR", "a");

    stand(new Standing(State.FROZEN, "there"));
    CompletableFuture<Reply> held = client.callAsync("GET", "a");
    clock.advance(Duration.ofSeconds(2));
    assertThatThrownBy(held::join).hasMessageContaining("TRYAGAIN");

    stand(new Standing(State.HANDED_OVER, "there"));
    assertThat(run("GET a")).isEqualTo("-ASK 15495 host:7001");
    assertThat(TestBroker.run(transaction, "EXEC")).isEqualTo("-ASK 15495 host:7001");
    assertThat(TestBroker.run(transaction, "EXEC")).isEqualTo("-ERR EXEC without MULTI");

    view.owner = "there";
    broker.unwrap(Engine.class).run(broker.unwrap(Engine.class).router()::redirectBlocked);
    assertThat(run("GET a")).isEqualTo("-MOVED 15495 host:7001");
    assertThatThrownBy(blocked::join).hasMessageContaining("MOVED 15495 host:7001");
  }

  @Test
  void anArrivingSlotHoldsOnlyTheCommandAfterAsking() {
    view.owner = "there";
    stand(new Standing(State.INCOMING, "there"));
    client.call("ASKING");
    client.call("PING");
    assertThat(run("GET a")).startsWith("-MOVED");

    client.call("ASKING");
    CompletableFuture<Reply> asked = client.callAsync("INCR", "a");
    clock.advance(Duration.ofMillis(100));
    stand(Standing.SERVED);
    clock.advance(Duration.ofMillis(10));
    assertThat(asked.join().asLong()).isEqualTo(1);
  }

  @Test
  void aPromotionRestartsTheTimersThatRestedInAnEarlierReign() {
    client.call("SET", "a", "1", "PX", 100);
    stand(new Standing(State.FROZEN, "there"));
    clock.advance(Duration.ofSeconds(1));
    assertThat(client.call("DBSIZE").asLong()).isEqualTo(1);

    stand(Standing.SERVED);
    broker.unwrap(Engine.class).run(broker.unwrap(Engine.class).storedState()::resumeNow);
    clock.advance(Duration.ofSeconds(1));
    assertThat(client.call("DBSIZE").asLong()).isZero();
  }

  private void stand(Standing standing) {
    BitSet slots = new BitSet();
    slots.set(SLOT);
    broker
        .unwrap(Engine.class)
        .run(() -> broker.unwrap(Engine.class).router().slots().set(slots, standing));
  }

  private String run(String command) {
    return TestBroker.run(client, command);
  }
}
