package dev.millrace.broker.internal.handler.job;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.broker.Broker;
import dev.millrace.broker.ListJournal;
import dev.millrace.broker.Reply;
import dev.millrace.broker.TestBroker;
import dev.millrace.broker.internal.assembly.EngineAssembly;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A reader holds cursor 3 while another queue comes to its key. */
class EventCursorTest {
  private static final String FOUR_JOBS = " JOB x ID a JOB x ID b JOB x ID c JOB x ID d";

  @AutoClose private final Transcript jobs = new Transcript();

  @BeforeEach
  void readThreeEvents() {
    jobs.expect("JOB.MADD q JOB x JOB x JOB x\nQUEUE.EVENTS q $ => [3, 0, []]");
  }

  private void assertHears(String... ids) {
    List<Reply> reply = jobs.broker.call("QUEUE.EVENTS", "q", 3).asList();
    assertThat(reply.get(1).asLong()).isZero();
    assertThat(reply.get(2).asList())
        .map(event -> event.asList().get(3).asString())
        .containsExactly(ids);
    jobs.expect(
        """
        QUEUE.EVENTS q %1$d => [%1$d, 0, []]
        QUEUE.INFO q => ..."last-event": %1$d,...
        """
            .formatted(reply.get(0).asLong()));
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "DEL q",
        "UNLINK q",
        "FLUSHDB",
        "FLUSHALL",
        "PEXPIRE q 1\n+1",
        "RENAME q r",
        "MOVE q 1",
        "SWAPDB 0 1",
        "SET q text\nDEL q"
      })
  void itGetsEveryEventOfANewQueue(String departure) {
    jobs.expect(departure);
    jobs.broker.restart(Duration.ZERO);
    jobs.expect("JOB.MADD q" + FOUR_JOBS);
    assertHears("a", "b", "c", "d");
    jobs.expect("QUEUE.EVENTS q 0 COUNT 1 => [4, 0, [[4, ..., \"added\", \"a\", \"\"]]]");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "RENAME other q",
        "COPY other q REPLACE",
        "RENAME other tmp\nMOVE tmp 1\nSELECT 1\nRENAME tmp q\nSELECT 0\nSWAPDB 0 1"
      })
  void itGetsEveryEventOfAQueueThatTakesTheKey(String arrival) {
    jobs.expect("JOB.MADD other" + FOUR_JOBS + "\n" + arrival);
    assertHears("a", "b", "c", "d");
  }

  @Test
  void aRestoredQueueIsNewUnlessItIsTheSameOneUnchanged() {
    jobs.expect("JOB.MADD twin JOB x JOB x JOB x");
    jobs.broker.call("RESTORE", "q", 0, jobs.broker.call("DUMP", "q").asBytes(), "REPLACE");
    jobs.expect("RENAME q away\nQUEUE.EVENTS away $ => [3, 0, []]\nRENAME away q");
    assertHears();
    jobs.broker.call("RESTORE", "q", 0, jobs.broker.call("DUMP", "twin").asBytes(), "REPLACE");
    assertHears("@1", "@2", "@3");
  }

  @Test
  void itIsToldHowManyOfThemWereTrimmed() {
    jobs.expect("DEL q\nQUEUE.CONFIG q keep-events 1\nJOB.MADD q" + FOUR_JOBS);
    jobs.expect("QUEUE.EVENTS q 2 => [7, 3, [[7...");
  }

  @Test
  void aTransactionSeesTheNewIds() {
    jobs.expect("MULTI\nDEL q\nJOB.ADD q x\nQUEUE.EVENTS q $\nEXEC => [1, \"@1\", [4, 0, []]]");
  }

  @Test
  void aSnapshotRemembersTheIdsOfDeletedQueues() {
    jobs.expect("DEL q");
    ListJournal snapshot = new ListJournal(ListJournal.recordsOf(jobs.broker.journal().freeze()));
    try (Broker restarted =
        Broker.builder()
            .customize(EngineAssembly.class, parts -> parts.journal(snapshot))
            .build()) {
      restarted.call("JOB.ADD", "q", "x");
      assertThat(TestBroker.run(restarted, "QUEUE.EVENTS q $")).isEqualTo("[4, 0, []]");
    }
  }
}
