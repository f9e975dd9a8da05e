package dev.millrace.server;

import dev.millrace.broker.Broker;
import dev.millrace.broker.internal.bytes.Bytes;
import dev.millrace.broker.internal.effect.EffectWriter;
import dev.millrace.broker.internal.engine.Engine;

/** A schedule in the time zone {@code Mars/Olympus}, as a JVM that knew one zone more wrote it. */
public final class ForeignSchedule {
  private ForeignSchedule() {}

  /** No command accepts the zone, so this replays a record. The queue must exist. */
  public static void store(Broker broker, String queue, String name) {
    EffectWriter record = new EffectWriter();
    // The first effect selects the queue, and the second stores the schedule.
    record.putLong(5).putLong(0).putBytes(Bytes.of(queue));
    record.putLong(41).putBytes(Bytes.of(name));
    record.putLong(1).putLong(0).putLong(0).putLong(0).putLong(0).putLong(0);
    record.putBytes(Bytes.of("Mars/Olympus")).putBoolean(true).putBytes(Bytes.of("@daily"));
    record.putBytes(Bytes.of("x")).putLong(0).putLong(0);
    Engine engine = broker.unwrap(Engine.class);
    engine.run(() -> engine.keyspace().follow(record.buffer(), record.length()));
  }
}
