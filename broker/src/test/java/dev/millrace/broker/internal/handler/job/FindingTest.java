package dev.millrace.broker.internal.handler.job;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.broker.Reply;
import dev.millrace.broker.internal.bytes.Needle;
import java.util.List;
import java.util.Locale;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.Chars;
import net.jqwik.api.constraints.StringLength;
import org.junit.jupiter.api.Test;

class FindingTest {
  @Test
  void queuesAreListedInOrderWhateverHappensToTheirKeys() {
    try (Transcript jobs = new Transcript()) {
      jobs.expect(
          """
          JOB.ADD c x
          JOB.ADD a x
          JOB.ADD b x
          RPUSH list x
          QUEUE.LIST => ["a", "b", "c"]
          QUEUE.LIST FROM b COUNT 1 => ["b"]
          RENAME a d
          COPY b e
          SET c text
          PEXPIRE b 5
          +6
          QUEUE.LIST => ["d", "e"]
          HSET user:meta age 3
          HSET bull:mail:meta paused 1
          QUEUE.LIST BULLMQ => []
          HSET bull:mail:meta opts.maxLenEvents 10000
          QUEUE.LIST BULLMQ => ["bull:mail:meta"]
          DEL bull:mail:meta
          QUEUE.LIST BULLMQ => []
          SWAPDB 0 1
          QUEUE.LIST => []
          """);
    }
  }

  @Test
  void theOldestWaitingJobNeedNotBeNext() {
    try (Transcript jobs = new Transcript()) {
      jobs.expect(
          """
          JOB.ADD q x ID low PRIORITY 9
          +1
          JOB.ADD q x ID stacked PRIORITY 3 LIFO
          +1
          JOB.ADD q x ID grouped GROUP g
          +1
          JOB.MADD q JOB x PRIORITY 3 LIFO JOB x PRIORITY 3 JOB x PRIORITY -1
          QUEUE.INFO q => ..."oldest-created-at": 1893456000000, "next-created-at": 1893456000003...
          JOB.REMOVE q low
          QUEUE.INFO q => ..."oldest-created-at": 1893456000001...
          JOB.REMOVE q stacked
          QUEUE.INFO q => ..."oldest-created-at": 1893456000002...
          """);
    }
  }

  @Test
  void aSearchGoesInSteps() {
    try (Transcript jobs = new Transcript()) {
      for (int i = 0; i < 20; i++) {
        jobs.broker.call("JOB.ADD", "q", "x".repeat(60_000));
      }
      jobs.expect(
          """
          JOB.ADD q for-Ann ID last
          JOB.LIST q waiting CONTAINS ANN => [9, []]
          JOB.LIST q waiting CONTAINS ANN FROM 18 => [0, [{"id": "last"...
          """);
      List<Reply> byId = jobs.broker.call("JOB.LIST", "q", "waiting", "CONTAINS", "@3").asList();
      assertThat(byId.get(1).asList()).hasSize(1);
    }
  }

  @Property(tries = 500, seed = "1")
  void aNeedleFindsWhatContainsDoes(
      @ForAll @Chars({'a', 'A', 'b'}) @StringLength(min = 1, max = 6) String text,
      @ForAll @Chars({'a', 'B', 'b'}) @StringLength(max = 30) String haystack) {
    assertThat(
            new Needle(text.getBytes(UTF_8)).isIn(haystack.getBytes(UTF_8), 0, haystack.length()))
        .isEqualTo(haystack.toLowerCase(Locale.ROOT).contains(text.toLowerCase(Locale.ROOT)));
  }
}
