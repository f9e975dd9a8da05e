package dev.millrace.broker.internal.handler.job;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.Random;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** A queue refuses its producers at its limit, and loses nothing that is already accepted. */
class MaxWaitingTest {
  @AutoClose private final Transcript jobs = new Transcript();

  @Test
  void everyUnfinishedJobCountsUntilItEnds() {
    jobs.expect(
        """
        QUEUE.CONFIG q max-waiting 4
        FLOW.ADD 1 q JOB q 0 p JOB q 1 c ID c
        JOB.MADD q JOB x JOB x DELAY 1000
        JOB.TAKE q => [["c", "<c>", ...
        JOB.ADD q x => -FULL the queue 'q' has no room: it has 4 unfinished jobs, and its max-waiting is 4
        QUEUE.INFO q => ..."unfinished": 4, ..."max-waiting": 4...
        JOB.ADD other x
        JOB.DONE q c <c>
        JOB.ADD q x
        JOB.ADD q x FOLLOWUP => -FULL ...
        JOB.ADD q x OVERLIMIT
        QUEUE.CONFIG q max-waiting NONE
        JOB.ADD q x
        """);
  }

  @Test
  void aBatchOrFlowIsRefusedWhole() {
    jobs.expect(
        """
        QUEUE.CONFIG q max-waiting 2
        JOB.ADD q x
        JOB.MADD q JOB x JOB y => -FULL the queue 'q' has no room...
        JOB.MADD q JOB x JOB y JOB z => -FULL 3 jobs at once never fit the queue 'q', whose max-waiting is 2
        FLOW.ADD 2 p q JOB p 0 p JOB q 1 a JOB q 1 b PRODUCER me 1 1 => -FULL the queue 'q' ...
        EXISTS p => 0
        QUEUE.INFO q => ..."total-added": 1, ...
        FLOW.ADD 2 p q JOB p 0 p JOB q 1 a JOB q 1 b OVERLIMIT PRODUCER me 1 1
        FLOW.ADD 2 p q JOB p 0 p JOB q 1 a JOB q 1 b PRODUCER me 1 1 => ["me:1", "me:1.2", "me:1.3"]
        """);
  }

  @Test
  void whatAddsNoJobIsNotRefused() {
    jobs.expect(
        """
        JOB.MADD q JOB x ID a JOB x ID b DEDUP k JOB x DEBOUNCE d 10 JOB x PRODUCER me 1 1
        QUEUE.CONFIG q max-waiting 1
        JOB.MADD q JOB x ID a JOB x ID b DEDUP k JOB x DEBOUNCE d 10 JOB x PRODUCER me 1 1
        JOB.MADD q JOB x ID a JOB x DEDUP k JOB y ID a REPLACE JOB y DEBOUNCE d 10
        JOB.ADD q x PRODUCER me 5 1 => -FULL ...
        QUEUE.CONFIG q max-waiting 5
        JOB.ADD q x PRODUCER me 5 1 WITHSTATUS => ["me:5", "added"]
        """);
  }

  @Test
  void routedScheduledAndRetriedJobsGoPastTheLimit() {
    jobs.expect(
        """
        JOB.ADD q x ID a
        JOB.CANCEL q a
        QUEUE.CONFIG q max-waiting 0
        JOB.ADD q x => -FULL the queue 'q' has no room...
        EXPIRY.ROUTE SET r k* q
        SET k v PX 10
        SCHEDULE.SET q s EVERY 10 JOB x
        +10
        JOB.RETRY q a => 1
        QUEUE.INFO q => ..."unfinished": 3, ...
        """);
  }

  /** A copy without a limit shows how many jobs the batch adds. */
  @Property(tries = 20, seed = "1")
  void aBatchIsRefusedOnlyIfItWouldPassTheLimit(@ForAll long seed) {
    Random random = new Random(seed);
    try (Transcript own = new Transcript()) {
      own.expect("QUEUE.CONFIG q keep-completed 1");
      for (int round = 0; round < 40; round++) {
        StringBuilder batch = new StringBuilder();
        for (int left = 1 + random.nextInt(4); left > 0; left--) {
          batch.append(randomJob(random));
        }
        long before = unfinished(own, "q");
        own.expect("QUEUE.CONFIG q max-waiting NONE\nCOPY q free REPLACE\nJOB.MADD free" + batch);
        long after = unfinished(own, "free");
        if (after > before) {
          own.expect("QUEUE.CONFIG q max-waiting " + (after - 1));
          assertThat(own.run("JOB.MADD q" + batch)).as("%s", batch).startsWith("-FULL");
        }
        own.expect("QUEUE.CONFIG q max-waiting " + (after > before ? after : 0));
        own.expect("JOB.MADD q" + batch + "\n+" + random.nextInt(8));
        String id = own.take("q LEASE 20");
        if (!id.isEmpty() && random.nextInt(4) > 0) {
          own.expect("JOB.DONE q " + id + " <" + id + ">");
        }
      }
    }
  }

  private static String randomJob(Random random) {
    String id = " ID i" + random.nextInt(4);
    String key = " k" + random.nextInt(2);
    return " JOB x"
        + List.of("", id, id + " REPLACE", id + " REPLACE").get(random.nextInt(4))
        + List.of("", " DEDUP" + key, " THROTTLE" + key + " 9", " DEBOUNCE" + key + " 3")
            .get(random.nextInt(4));
  }

  private static long unfinished(Transcript transcript, String queue) {
    return transcript.broker.call("QUEUE.INFO", queue).asMap().get("unfinished").asLong();
  }
}
