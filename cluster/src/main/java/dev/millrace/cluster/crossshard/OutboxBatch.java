package dev.millrace.cluster.crossshard;

import dev.millrace.broker.Reply;
import dev.millrace.broker.internal.bytes.Bytes;
import dev.millrace.broker.internal.bytes.HashSlot;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Jobs from an outbox that one {@code JOB.MADD} forwards.
 *
 * <p>An id in an outbox is a producer's name and a count. The count alone decides the partition and
 * the job's serial there. So the queue recognises a job that is sent twice, whichever leader sends
 * it and in whatever batch.
 */
record OutboxBatch(List<Delivery> jobs) {
  private static final Pattern COUNTED_ID = Pattern.compile("([0-9a-f]{1,16}):(\\d{1,17})");

  /**
   * @param fields as {@code JOB.TAKE} gives them
   * @param producer empty for an id without a count, as format 1 made them
   */
  record Delivery(List<Reply> fields, int partition, String producer, long serial) {
    static Delivery of(Reply job, int partitions) {
      byte[] id = job.asList().get(0).asBytes();
      Matcher counted = COUNTED_ID.matcher(Bytes.text(id));
      if (!counted.matches()) {
        return new Delivery(job.asList(), HashSlot.of(id) % partitions, "", 0);
      }
      long count = Long.parseLong(counted.group(2));
      int partition = (int) (count % partitions);
      String producer = counted.group(1) + "/" + partition + "/" + partitions;
      return new Delivery(job.asList(), partition, producer, count / partitions + 1);
    }

    byte[] id() {
      return fields.get(0).asBytes();
    }

    byte[] token() {
      return fields.get(1).asBytes();
    }

    private boolean follows(Delivery other) {
      return partition == other.partition
          && producer.equals(other.producer)
          && (producer.isEmpty() || serial == other.serial + 1);
    }
  }

  /** Divides the reply of a take among as few commands as its serials allow. */
  static List<OutboxBatch> of(Reply taken, int partitions) {
    List<Delivery> sorted =
        taken.asList().stream()
            .map(job -> Delivery.of(job, partitions))
            .sorted(
                Comparator.comparingInt(Delivery::partition)
                    .thenComparing(Delivery::producer)
                    .thenComparingLong(Delivery::serial))
            .toList();
    List<OutboxBatch> batches = new ArrayList<>();
    int start = 0;
    for (int end = 1; end <= sorted.size(); end++) {
      if (end == sorted.size() || !sorted.get(end).follows(sorted.get(end - 1))) {
        batches.add(new OutboxBatch(sorted.subList(start, end)));
        start = end;
      }
    }
    return batches;
  }

  /** The arguments of the command, for a queue with these partitions. */
  List<byte[]> arguments(List<byte[]> keys) {
    Delivery first = jobs.get(0);
    List<byte[]> out = new ArrayList<>(List.of(keys.get(first.partition)));
    for (Delivery job : jobs) {
      out.addAll(List.of(Bytes.of("JOB"), job.fields.get(3).asBytes(), Bytes.of("ID"), job.id()));
      out.addAll(List.of(Bytes.of("NAME"), job.fields.get(2).asBytes()));
    }
    // A routed job is never refused, whichever shard its key was on.
    out.add(Bytes.of("OVERLIMIT"));
    if (!first.producer.isEmpty()) {
      // The oldest awaited serial is given as 1. Every serial arrives in the end, so the queue
      // still remembers them as one range.
      List.of("PRODUCER", first.producer, Long.toString(first.serial), "1")
          .forEach(word -> out.add(Bytes.of(word)));
    }
    return out;
  }
}
