package dev.millrace.broker.command.job;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.broker.Broker;
import dev.millrace.broker.ListJournal;
import dev.millrace.broker.TestBroker;
import dev.millrace.broker.time.ManualClock;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

/** Compares what schedules are counted as with what the collector frees when they are deleted. */
class ScheduleMemoryTest {
  private static final int SCHEDULES = 3000;

  /** The deduplication key keeps the ticks' own jobs from counting. */
  private static final List<List<String>> DEFINITIONS =
      List.of(
          List.of("CRON", "0 9 * * *", "JOB", "x", "DEDUP", "d"),
          List.of(
              "CRON",
              "1,".repeat(400) + "2 9 1-L * MON#1,5L",
              "TZ",
              "america/new_york",
              "START",
              "1",
              "END",
              "253402300799999",
              "LIMIT",
              "1000",
              "JOB",
              "p".repeat(300),
              "NAME",
              "n".repeat(200),
              "GROUP",
              "g".repeat(200),
              "DEDUP",
              "d".repeat(200),
              "PRIORITY",
              "5",
              "ATTEMPTS",
              "9",
              "BACKOFF",
              "FIXED",
              "1000",
              "MAXBACKOFF",
              "9000",
              "JITTER",
              "10",
              "TIMEOUT",
              "5000"));

  /** The measuring needs a JVM in which nothing else runs. */
  @Test
  void schedulesTakeWhatTheyAreCountedAs() throws Exception {
    Process process =
        new ProcessBuilder(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-Xmx256m",
                "-XX:+UseSerialGC",
                "-XX:MarkSweepDeadRatio=0",
                "-XX:-UseTLAB",
                "-XX:TieredStopAtLevel=1",
                "-cp",
                System.getProperty("java.class.path"),
                Measuring.class.getName())
            .redirectErrorStream(true)
            .start();
    String output = new String(process.getInputStream().readAllBytes(), UTF_8);
    assertThat(process.waitFor()).as(output).isZero();
  }

  @Test
  void aPlainScheduleIsSmall() {
    try (Broker broker = Broker.inMemory()) {
      fill(broker, DEFINITIONS.get(0));
      assertThat(countedBytes(broker) / SCHEDULES).isLessThan(300);
    }
  }

  @Test
  void aFullBrokerRefusesOnlyAnUpsertThatGrows() {
    try (Transcript jobs = new Transcript()) {
      String upsert = "SCHEDULE.SET q s CRON @daily JOB ";
      jobs.expect(upsert + "p".repeat(100));
      jobs.broker.call("SET", "ballast", new byte[2 << 20]);
      jobs.expect("CONFIG SET maxmemory 1mb\nJOB.ADD q x => -OOM ...");

      int records = jobs.broker.journal().records().size();
      jobs.expect(upsert + "p".repeat(100) + " => 1893542400000");
      assertThat(jobs.broker.journal().records()).hasSize(records);
      jobs.expect(upsert + "q".repeat(100) + " => 1893542400000");
      jobs.expect(upsert + "r".repeat(5000) + " => -OOM ...");
      jobs.expect("SCHEDULE.SET q other CRON @daily JOB x => -OOM ...");
      jobs.expect("SCHEDULE.SET q s CRON @hourly JOB small => 1893459600000");
    }
  }

  private static void fill(Broker broker, List<String> definition) {
    for (int i = 0; i < SCHEDULES; i++) {
      List<String> arguments = new ArrayList<>(List.of("q", "schedule-" + i));
      arguments.addAll(definition);
      broker.call("SCHEDULE.SET", arguments.toArray());
    }
  }

  private static long countedBytes(Broker broker) {
    return broker.call("MEMORY", "USAGE", "q").asLong();
  }

  static final class Measuring {
    public static void main(String[] arguments) {
      for (List<String> definition : DEFINITIONS) {
        ManualClock clock = new ManualClock(TestBroker.START);
        ListJournal journal = new ListJournal(List.of());
        List<byte[]> records;
        try (Broker broker = Broker.builder().journal(journal).clock(clock).build()) {
          broker.call("QUEUE.CONFIG", "q", "keep-events", 0);
          fill(broker, definition);
          records = journal.records();
          compare("set", broker);
        }
        for (int days = 0; days < 2; days++) {
          try (Broker broker =
              Broker.builder().journal(new ListJournal(records)).clock(clock).build()) {
            clock.advance(Duration.ofDays(days));
            assertThat(broker.call("QUEUE.COUNTS", "q").asMap().get("waiting").asLong())
                .isEqualTo(days);
            broker.call("SCHEDULE.LIST", "q", "COUNT", SCHEDULES);
            compare(days + " days after a restart", broker);
          }
        }
      }
    }

    private static void compare(String when, Broker broker) {
      long countedBytes = countedBytes(broker);
      long beforeBytes = liveBytes();
      broker.call("DEL", "q");
      double freedBytes = (double) (beforeBytes - liveBytes());
      assertThat(countedBytes / freedBytes).as(when).isBetween(0.97, 1.15);
    }

    private static long liveBytes() {
      System.gc();
      return Runtime.getRuntime().totalMemory() - Runtime.getRuntime().freeMemory();
    }
  }
}
