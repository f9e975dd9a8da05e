package dev.millrace.broker.internal.handler.job;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.broker.TestBroker;
import dev.millrace.broker.internal.config.HeapShares;
import dev.millrace.broker.internal.engine.Engine;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class ScheduleTest {
  @AutoClose private final Transcript jobs = new Transcript();

  @Test
  void twoApplicationsUpsertingOneScheduleGetOneJobPerTick() {
    for (int second = 1; second <= 5; second++) {
      String upsert =
          "SCHEDULE.SET q s EVERY 1000 JOB x => " + (Transcript.START_MILLIS + second * 1000L);
      jobs.expect(upsert + "\n+400\n" + upsert + "\n+600");
    }
    jobs.expect(
        "QUEUE.COUNTS q => {\"waiting\": 5,...\nJOB.TAKE q => [[\"@1\", \"<t>\", \"s\", \"x\", 1]]");
  }

  @Test
  void ticksMissedWhileDownGiveOneJobAndTheRhythmGoesOn() {
    jobs.expect("SCHEDULE.SET q s EVERY 1000 JOB x");
    jobs.broker.restart(Duration.ofMillis(10_500));
    jobs.expect(
        """
        SCHEDULE.SET q s EVERY 1000 JOB x
        +0
        QUEUE.COUNTS q => {"waiting": 1,...
        SCHEDULE.GET q s => {"name": "s", "every": 1000, "count": 1, "next": 1893456011000, "job": {"name": "s", "payload": "x", "priority": 0, "attempts": 1}}
        """);
  }

  @Test
  void startEndAndLimitBoundASchedule() {
    jobs.expect(
        """
        SCHEDULE.SET q twice EVERY 100 START 1893456000000 LIMIT 2 JOB x => 1893456000000
        SCHEDULE.SET q short CRON "* * * * * *" START 1893456002000 END 1893456002999 JOB x => 1893456002000
        SCHEDULE.LIST q COUNT 1 => [1, [{"name": "twice"...
        +0
        +100
        +1900
        +1000
        SCHEDULE.SET q twice EVERY 100 START 1893456000000 LIMIT 2 JOB x => nil
        QUEUE.COUNTS q => {"waiting": 3,...
        SCHEDULE.SET q twice EVERY 100 START 1893456000000 LIMIT 3 JOB x => 1893456003100
        SCHEDULE.SET q twice EVERY 70 JOB x => 1893456003070
        SCHEDULE.DEL q twice => 1
        SCHEDULE.DEL q twice => 0
        SCHEDULE.GET q twice => nil
        """);
  }

  @Test
  void dedupKeepsTicksFromPilingUp() {
    jobs.expect(
        "SCHEDULE.SET q s EVERY 10 JOB x DEDUP s\n+10\n+10\n+10\nQUEUE.COUNTS q => {\"waiting\": 1,...");
  }

  @Test
  void settingAnUnchangedScheduleWritesNothing() {
    for (String timetable :
        List.of("EVERY 1000", "EVERY 1000 LIMIT 1", "CRON \"* * * * * *\" TZ utc", "CRON @daily")) {
      String upsert = "SCHEDULE.SET q s " + timetable + " JOB x ATTEMPTS 3 GROUP g";
      jobs.expect(upsert + "\n+1500");
      int records = jobs.broker.journal().records().size();
      jobs.expect("WATCH q\n" + upsert + "\nMULTI\nEXEC => []");
      assertThat(jobs.broker.journal().records()).as(upsert).hasSize(records);
    }
  }

  @Test
  void aTickThatFindsNoRoomAddsItsJobOnceThereIsRoom() {
    try (Transcript full = new Transcript(TestBroker.withoutBlocks())) {
      full.expect("SCHEDULE.SET q s CRON @daily JOB x");
      full.broker.call("SET", "ballast", new byte[8 << 20]);
      full.broker.broker().unwrap(Engine.class).settings().setHeap(new HeapShares(8 << 20));
      full.expect("CONFIG SET maxmemory 1mb");
      int records = full.broker.journal().records().size();
      full.expect("+86400000\n+1000\n+1000\nQUEUE.COUNTS q => {\"waiting\": 0,...");
      assertThat(full.broker.journal().records()).hasSize(records);
      full.expect(
          """
        DEL ballast
        +1000
        QUEUE.COUNTS q => {"waiting": 1,...
        SCHEDULE.GET q s => ..."count": 1, "next": 1893628800000,...
        """);
    }
  }

  @Test
  void aNewJobOrEndKeepsTheNextTickAndTheCount() {
    jobs.expect(
        """
        SCHEDULE.SET q s EVERY 1000 JOB old
        +1500
        SCHEDULE.SET q s EVERY 1000 END 1893456002000 JOB new => 1893456002000
        +500
        SCHEDULE.GET q s => {"name": "s", "every": 1000, "end": 1893456002000, "count": 2, "job": ...
        JOB.TAKE q COUNT 2 => [[..."old", 1], [..."new", 1]]
        """);
  }

  @Test
  void badSchedulesAreRefused() {
    jobs.expect(
        """
        SCHEDULE.SET q s CRON "* * *" JOB x => -ERR a cron expression has five fields, or six with seconds first
        SCHEDULE.SET q s CRON "61 * * * *" JOB x => -ERR invalid cron expression: ...
        SCHEDULE.SET q s CRON "*/0 * * * *" JOB x => -ERR invalid cron expression: ...
        SCHEDULE.SET q s CRON "0 0 30 2 *" JOB x => -ERR the cron expression matches no date
        SCHEDULE.SET q s CRON "* * * * *" TZ Mars/Olympus JOB x => -ERR unknown time zone 'Mars/Olympus'
        SCHEDULE.SET q s EVERY 0 JOB x => -ERR EVERY must be...
        SCHEDULE.SET q s EVERY 5 JOB x ID a => -ERR syntax error at 'ID'
        EXISTS q => 0
        SCHEDULE.SET q s CRON "0 0 1 1 *" TZ Europe/Paris START 253402300799999 END 253402300799999 JOB x => nil
        """);
  }
}
