package dev.millrace.client;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.server.ForeignSchedule;
import java.time.Instant;
import java.time.ZoneOffset;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class SchedulesTest {
  @AutoClose private final Rig rig = new Rig(Rig.Way.NETWORK);

  @Test
  void aScheduleThatIsSetAsideSaysWhyUntilItIsUpserted() {
    rig.broker.call("JOB.ADD", "q", "x");
    ForeignSchedule.store(rig.broker, "q", "s");
    Schedules<String> schedules = rig.client.queue("q", String.class).schedules();

    Schedules.Status status = schedules.get("s").orElseThrow();
    assertThat(status.error()).contains("unknown time zone 'Mars/Olympus'");
    assertThat(status.nextTick()).isEmpty();

    schedules.upsert("s", Schedule.cron("@daily", ZoneOffset.UTC), "x");
    status = schedules.list(0, 1).items().get(0);
    assertThat(status.error()).isEmpty();
    assertThat(status.nextTick()).contains(Instant.parse("2030-01-02T00:00:00Z"));
  }
}
