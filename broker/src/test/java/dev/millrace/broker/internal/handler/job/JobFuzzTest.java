package dev.millrace.broker.internal.handler.job;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.broker.Reply;
import dev.millrace.broker.TestBroker;
import dev.millrace.broker.internal.engine.Engine;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.concurrent.CompletableFuture;
import java.util.regex.Pattern;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;

/** Every command, whole and mangled. Closing the broker checks replay and the open snapshot. */
class JobFuzzTest {
  private static final List<String> QUEUES = List.of("p", "q", "r");
  private static final Pattern PLACEHOLDER = Pattern.compile("\\$[A-Z]");
  private static final Duration PATIENCE = Duration.ofSeconds(30);
  private static final List<Long> ROOMS = List.of(1L << 40, 1L << 40, 300L, 0L, -1000L);

  private static final List<String> WAITS =
      List.of("JOB.AWAIT $Q $I", "JOB.READY $Q", "QUEUE.EVENTS $Q 0 ONLY cancelled,failed");

  private static final List<String> TEMPLATES =
      """
      JOB.ADD $Q x ID $I $O $O
      JOB.ADD $Q x $O $D
      JOB.ADD $Q x ID $I REPLACE $O
      JOB.MADD $Q JOB x ID $I REPLACE $D JOB y $O WITHSTATUS PRODUCER p$N $N$N $N
      JOB.MADD $Q JOB x $O JOB y ID $I $D
      FLOW.ADD 3 p q r JOB $Q 0 x ID $I $O JOB $Q 1 x ID $I ONFAIL $P JOB $Q 1 x $O ONFAIL $P JOB $Q 2 x ONFAIL $P
      FLOW.ADD 3 p q r JOB $Q 0 x JOB $Q 1 x ID $I $O ONFAIL $P
      JOB.TAKE $Q COUNT $N LEASE $N0
      JOB.TAKE $Q COUNT $N HOLDER w SERIAL $N
      JOB.DONE $H RESULT r
      JOB.DONE $H
      JOB.FAIL $H no
      JOB.SPAWN $H 3 p q r JOB $Q 0 x $O ONFAIL $P JOB $Q 1 x ID $I ONFAIL $P
      JOB.SPAWN $H 0
      JOB.SNOOZE $H $N
      JOB.PROGRESS $H half
      JOB.LOG $H line
      JOB.CANCEL $Q $I
      JOB.RETRY $Q $I
      JOB.REMOVE $Q $I
      JOB.UPDATE $Q $I PRIORITY $N PAYLOAD z
      JOB.UPDATE $Q $I DELAY $N
      QUEUE.CONFIG $Q $S $N
      QUEUE.GROUP $Q g$N RATE-LIMIT $N RATE-PERIOD $N0
      QUEUE.CONFIG $Q halt-groups 1
      QUEUE.CONFIG $Q max-waiting-age $N00
      QUEUE.HALTED $Q COUNT $N
      QUEUE.PAUSE $Q FOR $N
      QUEUE.DRAIN $Q DELAYED LIMIT $N
      QUEUE.RETRY $Q
      QUEUE.PROMOTE $Q
      QUEUE.CLEAN $Q failed LIMIT $N
      SCHEDULE.SET $Q s$N EVERY $N0 LIMIT 3 JOB x $O
      SCHEDULE.DEL $Q s$N
      SET m:$I x PX $N
      $K
      +$N0
      +$N000
      """
          .lines()
          .toList();
  private static final Map<String, List<String>> CHOICES =
      Map.of(
          "$Q", QUEUES,
          "$I", List.of("a", "b", "c", "d", "e", "f", "g", "h", "i", "j", "@1", "@2"),
          "$N", List.of("1", "2", "3"),
          "$P", List.of("FAIL", "WAIT", "IGNORE", "CONTINUE"),
          "$O",
              List.of(
                  "GROUP g1",
                  "GROUP g2",
                  "LIFO",
                  "PRIORITY 1",
                  "DELAY 15",
                  "ATTEMPTS 3 BACKOFF FIXED 5",
                  "TIMEOUT 10"),
          "$D", List.of("DEDUP k", "THROTTLE k 20", "DEBOUNCE k 20"),
          "$K",
              List.of(
                  "DEL p",
                  "RENAME q r",
                  "COPY r p REPLACE",
                  "PEXPIRE q 10",
                  "MOVE r 1",
                  "SWAPDB 0 1"),
          "$S",
              List.of(
                  "keep-completed",
                  "keep-failed",
                  "keep-failed-age",
                  "max-waiting",
                  "resend-ids",
                  "keep-events",
                  "group-concurrency",
                  "group-rate-limit",
                  "max-stalls"));

  @Property(tries = 40, seed = "6")
  void nothingBreaksAndNoParentWaitsForAChildThatIsGone(@ForAll long seed) {
    SplittableRandom random = new SplittableRandom(seed);
    try (TestBroker broker = new TestBroker()) {
      broker.run("EXPIRY.ROUTE SET r m:* q");
      List<String> held = new ArrayList<>(List.of("q a 1"));
      for (int step = 0; step < 400; step++) {
        String line = nextLine(random, TEMPLATES, held);
        if (step % 150 == 100) {
          broker.beginSnapshot();
        } else if (line.startsWith("+")) {
          broker.advance(Duration.ofMillis(Long.parseLong(line)));
        } else if (random.nextInt(10) == 0) {
          assertThat(broker.run(mangle(random, line))).doesNotContain("closed");
        } else {
          noteDeliveries(line, broker.run(line), held);
        }
      }
      broker.advance(Duration.ZERO);
      QUEUES.forEach(queue -> checkParents(broker, queue));
    }
  }

  /** The room comes and goes, so that most steps are trials, and many of those are undone. */
  @Property(tries = 15, seed = "8")
  void aRefusedStepLeavesNoTraceAndNoWaiterSleepsThroughItsAnswer(@ForAll long seed) {
    SplittableRandom random = new SplittableRandom(seed);
    try (TestBroker broker = new TestBroker()) {
      broker.run("EXPIRY.ROUTE SET r m:* q");
      List<String> held = new ArrayList<>(List.of("q a 1"));
      Engine engine = broker.broker().unwrap(Engine.class);
      Pressure pressure = new Pressure(engine);
      Map<String, CompletableFuture<Reply>> waiters = new HashMap<>();
      int refusals = 0;
      for (int step = 0; step < 300; step++) {
        String line = nextLine(random, TEMPLATES, held);
        pressure.leaveRoom(ROOMS.get(random.nextInt(ROOMS.size())));
        broker.advance(Duration.ofMillis(line.startsWith("+") ? Long.parseLong(line) : 0));
        checkWaiters(broker, waiters);
        waiters.computeIfAbsent(
            nextLine(random, WAITS, held), wait -> broker.start(wait + " BLOCK 0"));
        if (step % 150 == 100) {
          pressure.end();
          broker.beginSnapshot();
        } else if (!line.startsWith("+")) {
          // An undone step gives a postponed timer another try, which may succeed.
          engine.run(() -> engine.keyspace().firesTimers(false));
          Map<String, Object> before = TestBroker.dump(broker.broker());
          String reply = broker.run(line);
          assertThat(reply).doesNotContain("internal failure");
          noteDeliveries(line, reply, held);
          if (reply.startsWith("-OOM")) {
            refusals++;
            assertThat(TestBroker.dump(broker.broker())).as(line).isEqualTo(before);
          }
          engine.run(() -> engine.keyspace().firesTimers(true));
        }
      }
      assertThat(refusals).isPositive();
      pressure.end();
      broker.advance(Duration.ZERO);
      QUEUES.forEach(queue -> checkParents(broker, queue));
    }
  }

  private static void checkWaiters(
      TestBroker broker, Map<String, CompletableFuture<Reply>> waiters) {
    for (String wait : waiters.keySet()) {
      String answer = broker.run(wait);
      if (!answer.equals("nil") && !answer.equals("0") && !answer.endsWith("[]]")) {
        assertThat(waiters.get(wait)).as("%s, with %s", wait, answer).succeedsWithin(PATIENCE);
      }
    }
    waiters.values().removeIf(CompletableFuture::isDone);
  }

  /** Takes a broker's room away, as scripts and users do, and stores nothing for it. */
  private static final class Pressure {
    private final Engine engine;
    private long takenBytes;

    Pressure(Engine engine) {
      this.engine = engine;
    }

    void leaveRoom(long bytes) {
      engine.run(() -> take(Math.max(-takenBytes, engine.memory().roomBytes() - bytes)));
    }

    void end() {
      leaveRoom(Long.MAX_VALUE / 2);
    }

    private void take(long bytes) {
      takenBytes += bytes;
      engine.memory().countOutsideBytes(bytes);
      engine.memory().review();
    }
  }

  private static String nextLine(
      SplittableRandom random, List<String> templates, List<String> held) {
    return PLACEHOLDER
        .matcher(pick(random, templates))
        .replaceAll(match -> pick(random, CHOICES.getOrDefault(match.group(), held)));
  }

  private static void noteDeliveries(String line, String reply, List<String> held) {
    if (line.startsWith("JOB.TAKE")) {
      Pattern.compile("\\[\"([^\"]+)\", \"(\\d+)\"")
          .matcher(reply)
          .results()
          .forEach(
              job -> held.add(0, line.split(" ", -1)[1] + " " + job.group(1) + " " + job.group(2)));
      held.subList(Math.min(held.size(), 4), held.size()).clear();
    }
  }

  private static void checkParents(TestBroker broker, String queue) {
    for (Reply job : broker.call("JOB.LIST", queue, "waiting-children").asList().get(1).asList()) {
      String id = job.asMap().get("id").asString();
      assertThat(job.asMap().get("pending-children").asLong()).isPositive();
      for (Reply entry : broker.call("JOB.CHILDREN", queue, id).asList().get(1).asList()) {
        List<Reply> child = entry.asList();
        if (child.get(2).asString().equals("pending")) {
          assertThat(
                  broker.run("JOB.GET " + child.get(0).asString() + " " + child.get(1).asString()))
              .contains("\"parent-queue\": \"" + queue + "\", \"parent-id\": \"" + id + "\"")
              .doesNotContain("finished-at");
        }
      }
    }
  }

  private static String mangle(SplittableRandom random, String line) {
    List<String> words = new ArrayList<>(Arrays.asList(line.split(" ")));
    int position = 1 + random.nextInt(words.size() - 1);
    if (random.nextBoolean()) {
      words.remove(position);
    } else {
      words.set(
          position,
          pick(
              random, List.of("0", "-1", "JOB", "NONE", "253402300799999", "9223372036854775807")));
    }
    return String.join(" ", words);
  }

  private static String pick(SplittableRandom random, List<String> choices) {
    return choices.get(random.nextInt(choices.size()));
  }
}
