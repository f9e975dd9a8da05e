package dev.millrace.client;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.broker.internal.bytes.Bytes;
import dev.millrace.broker.internal.command.Engine;
import dev.millrace.broker.internal.effect.EffectWriter;
import java.time.Instant;
import java.time.ZoneOffset;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class SchedulesTest {
  @AutoClose private final Rig rig = new Rig(Rig.Way.NETWORK);

  @Test
  void aScheduleThatIsSetAsideSaysWhyUntilItIsUpserted() {
    rig.broker.call("QUEUE.RESUME", "q");
    // The record of a JVM that knew one zone more: a queue, and in it a schedule.
    EffectWriter record = new EffectWriter();
    record.putLong(4).putLong(0).putBytes(Bytes.of("q")).putLong(6).putLong(41);
    record
        .putBytes(Bytes.of("s"))
        .putLong(1)
        .putLong(0)
        .putLong(0)
        .putLong(0)
        .putLong(0)
        .putLong(0);
    record.putBytes(Bytes.of("Mars/Olympus")).putBoolean(true).putBytes(Bytes.of("@daily"));
    record.putBytes(Bytes.of("x")).putLong(0).putLong(0);
    rig.broker
        .unwrap(Engine.class)
        .run(
            () ->
                rig.broker
                    .unwrap(Engine.class)
                    .keyspace()
                    .follow(record.buffer(), record.length()));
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
