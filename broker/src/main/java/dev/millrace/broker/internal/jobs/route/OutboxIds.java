package dev.millrace.broker.internal.jobs.route;

import dev.millrace.broker.internal.bytes.Bytes;
import dev.millrace.broker.internal.jobs.JobQueue;
import dev.millrace.broker.internal.jobs.QueueVariable;
import java.util.HashMap;
import java.util.Map;
import java.util.random.RandomGenerator;

/**
 * Makes the ids of the jobs in outboxes, each from a name and a serial. A job is forwarded with
 * those as its producer and serial, so forwarding it twice adds it once.
 *
 * <p>The name is not stored. A recovery or an import can set an outbox back, and the other shard
 * would then drop new jobs as repeats. So each unbroken run of serials has a name of its own.
 */
final class OutboxIds {
  private record Id(String name, long serial) {}

  private final Map<String, Id> lastByOutbox = new HashMap<>();

  byte[] next(byte[] key, JobQueue outbox, RandomGenerator random) {
    long serial = outbox.get(QueueVariable.TOTAL_ADDED) + 1;
    Id last = lastByOutbox.get(Bytes.text(key));
    String name =
        last != null && last.serial + 1 == serial ? last.name : Long.toHexString(random.nextLong());
    lastByOutbox.put(Bytes.text(key), new Id(name, serial));
    return Bytes.of(name + ":" + serial);
  }
}
