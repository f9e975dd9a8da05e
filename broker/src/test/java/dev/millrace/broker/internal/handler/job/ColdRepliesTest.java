package dev.millrace.broker.internal.handler.job;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.broker.Reply;
import dev.millrace.broker.TestBroker;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;

/** The same random commands go to a queue in the heap and to one that is partly on disk. */
class ColdRepliesTest {
  private static final List<String> STATES =
      List.of("waiting", "delayed", "waiting-children", "failed");

  @Property(tries = 5, seed = "1")
  void aQueueThatSpillsNowAndThenRepliesAsOneThatNeverDoes(@ForAll long seed) {
    Random random = new Random(seed);
    try (TestBroker hot = TestBroker.withoutBlocks();
        TestBroker cold = TestBroker.spillingOnRequest()) {
      List<String> held = new ArrayList<>();
      for (int step = 0; step < 500; step++) {
        String command = step < 12 ? addMany(random) : anyCommand(random, held);
        assertThat(cold.run(command)).as(command).isEqualTo(hot.run(command));
        if (random.nextInt(6) == 0) {
          int count = 1 + random.nextInt(20);
          Reply taken = hot.call("JOB.TAKE", "q", "COUNT", count, "LEASE", 300);
          assertThat(cold.call("JOB.TAKE", "q", "COUNT", count, "LEASE", 300)).isEqualTo(taken);
          taken.asList().forEach(job -> held.add(ColdJobsTest.idAndToken(job)));
          Duration pause = Duration.ofMillis(random.nextInt(30));
          hot.advance(pause);
          cold.advance(pause);
        }
        if (random.nextInt(10) == 0) {
          cold.spill(random.nextInt(3) * 5000L);
        }
        if (step % 200 == 100) {
          cold.beginSnapshot();
        }
      }
      assertThat(cold.blocks().reads()).isPositive();
      assertThat(TestBroker.dump(cold.broker())).isEqualTo(TestBroker.dump(hot.broker()));
    }
  }

  private static String addMany(Random random) {
    StringBuilder command = new StringBuilder("JOB.MADD q");
    for (int count = 1 + random.nextInt(60); count > 0; count--) {
      command.append(" JOB p%d ID %s".formatted(random.nextInt(1000), anyId(random)));
      command.append(" ATTEMPTS 2 BACKOFF FIXED 200 PRIORITY ").append(random.nextInt(3));
      command.append(random.nextInt(3) == 0 ? " DELAY " + random.nextInt(2000) : "");
      command.append(List.of("", " LIFO", " GROUP g" + random.nextInt(9)).get(random.nextInt(3)));
    }
    return command.toString();
  }

  private static String anyCommand(Random random, List<String> held) {
    String id = anyId(random);
    String job = held.isEmpty() ? id + " 1" : held.get(held.size() - 1);
    String state = STATES.get(random.nextInt(STATES.size()));
    int pick = random.nextInt(20);
    if (pick < 4 && !held.isEmpty()) {
      held.remove(held.size() - 1);
    }
    return switch (pick) {
      case 0 -> "JOB.DONE q " + job + " RESULT r";
      case 1, 2 -> "JOB.FAIL q " + job + " why";
      case 3 -> "JOB.FAIL q " + job + " why FATAL";
      case 4 -> "JOB.LOG q " + job + " line";
      case 5 -> addMany(random);
      case 6 -> "FLOW.ADD 2 q p JOB p 0 root JOB q 1 parent JOB q 2 child ID " + id;
      case 7 -> "JOB.REMOVE q " + id;
      case 8 -> "JOB.CANCEL q " + id;
      case 9 -> "JOB.PROMOTE q " + id;
      case 10 -> "JOB.UPDATE q " + id + " PRIORITY 1 DELAY " + random.nextInt(2) * 99;
      case 11 -> "JOB.ADD q new REPLACE ID " + id;
      case 12 -> "JOB.GET q " + id;
      case 13 -> "QUEUE.RETRY q LIMIT 2";
      case 14 -> "QUEUE.CLEAN q " + state + " LIMIT 3";
      case 15 -> "JOB.LIST q %s FROM %d COUNT 5".formatted(state, random.nextInt(200));
      case 16 -> "JOB.LIST q " + state + " REV CONTAINS p7 COUNT 5";
      case 17 -> "QUEUE.GROUPS q";
      default -> "QUEUE.INFO q";
    };
  }

  private static String anyId(Random random) {
    int number = random.nextInt(1500);
    return (number % 50 == 0 ? "long".repeat(40) : "j") + number;
  }
}
