package dev.millrace.cluster.move;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.broker.Broker;
import dev.millrace.broker.BrokerException;
import dev.millrace.broker.Reply;
import dev.millrace.broker.internal.engine.Engine;
import dev.millrace.broker.internal.reply.ErrorReply;
import dev.millrace.cluster.move.SimulatedCluster.Shard;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.SplittableRandom;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.ShrinkingMode;

/**
 * Slots move back and forth while leaders fall and requests are lost, late or repeated, at any
 * point where a move waits. Clients must get what one broker would give them.
 */
class MoveModelTest {
  private static final List<String> TAGS = List.of("w", "x", "y", "z");
  private static final int PLANS = 5;

  /** {@code #} stands for a tag, and {@code %} for a small number. */
  private static final List<String> COMMANDS =
      """
      INCR #n%
      DEL #n%
      SET #ttl:% v% PX %0
      APPEND #s %
      RPUSH #list a% b%
      LMOVE #list #other LEFT RIGHT
      RENAME #other #list
      COPY #list #copy REPLACE
      HSET #hash f% v%
      HPEXPIRE #hash %0 FIELDS 1 f%
      ZINCRBY #rank % m%
      ZPOPMIN #rank
      XADD #stream * f v%
      XREADGROUP GROUP g c% COUNT 1 STREAMS #stream >
      JOB.ADD #mail p% GROUP g%
      JOB.ADD #later p% DELAY %0
      FLOW.ADD 2 #whole #part JOB #whole 0 p JOB #part 1 c JOB #part 1 d
      """
          .lines()
          .toList();

  private static final List<String> READINGS =
      """
      MGET #n1 #n2 #n3 #n4 #n5 #n6 #n7 #n8 #n9 #s
      LRANGE #list 0 -1
      LRANGE #other 0 -1
      LRANGE #copy 0 -1
      HPEXPIRETIME #hash FIELDS 9 f1 f2 f3 f4 f5 f6 f7 f8 f9
      ZRANGE #rank 0 -1 WITHSCORES
      XRANGE #stream - +
      XPENDING #stream g
      QUEUE.COUNTS #mail
      QUEUE.COUNTS #later
      QUEUE.COUNTS #whole
      QUEUE.COUNTS #part
      QUEUE.COUNTS #expired
      """
          .lines()
          .toList();

  private record Lease(String tag, String queue, String id, String token, String modelToken) {}

  private final List<Lease> leases = new ArrayList<>();
  private final List<Runnable> lateDeliveries = new ArrayList<>();
  private SplittableRandom random;
  private SimulatedCluster cluster;
  private Broker model;
  private boolean acting;

  @Property(tries = 12, seed = "9", shrinking = ShrinkingMode.OFF)
  void clientsCannotTellMovesAndFailuresFromOneBroker(@ForAll long seed) {
    random = new SplittableRandom(seed);
    leases.clear();
    lateDeliveries.clear();
    try (SimulatedCluster shards = new SimulatedCluster(seed);
        Broker single = Broker.builder().clock(shards.clock).build()) {
      cluster = shards;
      model = single;
      prepare();
      cluster.beforeWait = this::act;
      cluster.network = this::carry;
      for (int plan = 0; plan < PLANS; plan++) {
        TAGS.forEach(tag -> cluster.want(tag, pick(cluster.shards)));
        for (int tries = 0; !cluster.isAsWanted(); tries++) {
          assertThat(tries).isLessThan(2000);
          tolerate(() -> pick(cluster.shards).mover.work());
        }
      }
      cluster.beforeWait = () -> {};
      cluster.network = (request, delivery) -> delivery.run();
      cluster.settle();
      lateDeliveries.forEach(MoveModelTest::tolerate);
      cluster.settle();
      compareAll();
      cluster.shards.forEach(Shard::failOver);
      compareAll();
    }
  }

  private void prepare() {
    for (String tag : TAGS) {
      String route = "EXPIRY.ROUTE SET " + tag + " #ttl:* #expired";
      call(model, fill(route, tag));
      cluster.shards.forEach(shard -> call(shard.broker, fill(route, tag)));
      both(tag, "XGROUP CREATE #stream g 0 MKSTREAM");
      COMMANDS.forEach(command -> both(tag, command));
    }
  }

  private void carry(Request request, Runnable delivery) {
    act();
    int fate = random.nextInt(30);
    if (fate < 4) {
      lateDeliveries.add(delivery);
    }
    if (fate != 0) {
      delivery.run();
      act();
    }
    if (fate < 2) {
      throw new MoveException("the request or its answer was lost");
    }
  }

  private void act() {
    if (acting) {
      return;
    }
    acting = true;
    if (random.nextInt(40) == 0) {
      pick(cluster.shards).failOver();
    }
    if (random.nextInt(20) == 0 && !lateDeliveries.isEmpty()) {
      tolerate(pick(lateDeliveries));
    }
    cluster.clock.advance(Duration.ofMillis(random.nextInt(8)));
    String tag = pick(TAGS);
    if (serverOf(tag) != null) {
      both(tag, pick(COMMANDS));
      both(tag, pick(READINGS));
      workOn(tag);
    }
    acting = false;
  }

  /** Takes a job, or finishes one that may have been taken on another shard. */
  private void workOn(String tag) {
    Lease held = leases.stream().filter(lease -> lease.tag.equals(tag)).findFirst().orElse(null);
    if (held != null && random.nextBoolean()) {
      leases.remove(held);
      serverOf(tag).call("JOB.DONE", held.queue, held.id, held.token);
      model.call("JOB.DONE", held.queue, held.id, held.modelToken);
      return;
    }
    String queue = fill(pick(List.of("#mail", "#part", "#whole")), tag);
    List<Reply> jobs = serverOf(tag).call("JOB.TAKE", queue, "LEASE", 3_600_000).asList();
    List<Reply> expected = model.call("JOB.TAKE", queue, "LEASE", 3_600_000).asList();
    assertThat(jobs).hasSameSizeAs(expected);
    if (!jobs.isEmpty()) {
      List<Reply> job = jobs.get(0).asList();
      List<Reply> same = expected.get(0).asList();
      assertThat(job.get(0)).isEqualTo(same.get(0));
      leases.add(
          new Lease(
              tag, queue, job.get(0).asString(), job.get(1).asString(), same.get(1).asString()));
    }
  }

  private void compareAll() {
    for (String tag : TAGS) {
      READINGS.forEach(reading -> both(tag, reading));
    }
    assertThat(cluster.shards.stream().mapToLong(each -> each.broker.call("DBSIZE").asLong()).sum())
        .isEqualTo(model.call("DBSIZE").asLong());
  }

  private void both(String tag, String pattern) {
    String command = fill(pattern, tag);
    assertThat(call(serverOf(tag), command)).as(command).isEqualTo(call(model, command));
  }

  /** Null while the slot is between two shards. */
  private Broker serverOf(String tag) {
    List<Shard> serving = cluster.shards.stream().filter(shard -> shard.serves(tag)).toList();
    assertThat(serving).hasSizeLessThan(2);
    serving.forEach(shard -> shard.broker.unwrap(Engine.class).fireDueTimers());
    return serving.isEmpty() ? null : serving.get(0).broker;
  }

  private String fill(String pattern, String tag) {
    return pattern.replace("#", "{" + tag + "}").replace("%", "" + random.nextInt(1, 10));
  }

  private <T> T pick(List<T> choices) {
    return choices.get(random.nextInt(choices.size()));
  }

  private static Reply call(Broker broker, String command) {
    String[] words = command.split(" ", -1);
    try {
      return broker.call(words[0], (Object[]) Arrays.copyOfRange(words, 1, words.length));
    } catch (BrokerException e) {
      return new Reply.Failure(e.getMessage());
    }
  }

  private static void tolerate(Runnable work) {
    try {
      work.run();
    } catch (MoveException | ErrorReply | BrokerException foreseen) {
      // Whoever leads tries again.
    }
  }
}
