package dev.millrace.broker.internal.handler.job;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.broker.TestBroker;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** The results that a large parent holds are on disk, and are read only when they are asked for. */
class ColdResultsTest {
  private static final String RESULT = "r".repeat(200_000);

  @AutoClose private final Transcript jobs = new Transcript(TestBroker.allCold());

  @BeforeEach
  void completeTwoChildrenOfThree() {
    jobs.expect("FLOW.ADD 2 p c JOB p 0 x ID p JOB c 1 x ID a JOB c 1 x ID b JOB c 1 x ID c");
    jobs.take("c COUNT 3");
    jobs.expect("JOB.DONE c a <a> RESULT a" + RESULT + "\nJOB.DONE c b <b> RESULT b" + RESULT);
  }

  @Test
  void reportsTakesAndReplacementsReadNoResult() {

    jobs.broker.beginSnapshot();
    long reads = jobs.broker.blocks().reads();
    jobs.expect(
        """
        JOB.ADD p y ID p REPLACE
        JOB.DONE c c <c> RESULT small
        JOB.TAKE p => [["p", "<p>", "", "y", 1]]
        """);
    assertThat(jobs.broker.blocks().reads()).isEqualTo(reads);
    results("p");
    assertThat(jobs.broker.blocks().reads()).isEqualTo(reads + 2);
    jobs.broker.restart(Duration.ZERO);
    assertThat(results("p")).containsExactly("a" + RESULT, "b" + RESULT, "small");
  }

  @Test
  void copiesAndDumpsHoldThemAndARetryReplacesOne() {
    jobs.broker.call("RESTORE", "dumped", 0, jobs.broker.call("DUMP", "p").asBytes());
    jobs.expect("COPY p copy\nJOB.RETRY c a\nJOB.TAKE c => [[\"a\", \"<a>\"...");
    jobs.expect("JOB.DONE c a <a> RESULT new" + RESULT);

    assertThat(results("p")).startsWith("new" + RESULT, "b" + RESULT);
    assertThat(results("copy")).startsWith("a" + RESULT, "b" + RESULT);
    assertThat(results("dumped")).startsWith("a" + RESULT, "b" + RESULT);
  }

  @Test
  void aDamagedResultFailsOnlyItsReader() {
    jobs.broker.blocks().damage(true);
    assertThat(jobs.run("JOB.CHILDREN p p")).startsWith("-").contains("the-file");
    jobs.expect("JOB.DONE c c <c> => OK\nJOB.TAKE p => [[\"p\", ...");
    jobs.broker.blocks().damage(false);
  }

  private List<String> results(String queue) {
    return jobs.broker.call("JOB.CHILDREN", queue, "p").asList().get(1).asList().stream()
        .map(child -> child.asList().get(3))
        .map(value -> value.isNil() ? "" : value.asString())
        .toList();
  }
}
