package dev.millrace.broker.internal.handler.job;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.broker.Broker;
import dev.millrace.broker.TestBroker;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

/** What schedules take, and when a full broker refuses them. */
class ScheduleMemoryTest {
  private static final int SCHEDULES = 3000;

  @Test
  void aPlainScheduleIsSmall() {
    try (Broker broker = Broker.inMemory()) {
      fill(broker, List.of("CRON", "0 9 * * *", "JOB", "x", "DEDUP", "d"));
      assertThat(countedBytes(broker) / SCHEDULES).isLessThan(300);
    }
  }

  @Test
  void aFullBrokerRefusesOnlyAnUpsertThatGrows() {
    try (Transcript jobs = new Transcript(TestBroker.withoutBlocks())) {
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
}
