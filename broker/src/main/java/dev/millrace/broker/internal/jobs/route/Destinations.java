package dev.millrace.broker.internal.jobs.route;

import dev.millrace.broker.internal.bytes.Bytes;
import dev.millrace.broker.internal.jobs.JobAdder;
import dev.millrace.broker.internal.jobs.JobQueue;
import dev.millrace.broker.internal.jobs.JobTaker;
import dev.millrace.broker.internal.jobs.Jobs;
import dev.millrace.broker.internal.jobs.NewJob;
import dev.millrace.broker.internal.jobs.OpenQueue;
import dev.millrace.broker.internal.jobs.PartitionRules;
import dev.millrace.broker.internal.jobs.QueueSetting;
import dev.millrace.broker.internal.keyspace.Database;
import dev.millrace.broker.internal.types.Value;
import java.util.Arrays;
import java.util.List;
import java.util.function.Predicate;
import java.util.stream.LongStream;

/**
 * Finds the key that takes an expiry route's job. That is always a key of this shard, so the job is
 * added in the step that deletes the expiring key. One that is meant for another shard waits in an
 * outbox, an ordinary queue from which the cluster forwards it.
 */
public final class Destinations {
  /** An outbox's key goes on with a hash tag, a colon, and the name of the queue that it is for. */
  private static final String OUTBOX = "__outbox__:";

  private static final byte[] OUTBOX_BYTES = Bytes.of(OUTBOX);

  private final Jobs jobs;
  private final Database db;
  private final OutboxIds ids;
  private final Predicate<byte[]> isLocal;

  /**
   * @param isLocal whether this broker may write a key
   */
  Destinations(Jobs jobs, Database db, OutboxIds ids, Predicate<byte[]> isLocal) {
    this.jobs = jobs;
    this.db = db;
    this.ids = ids;
    this.isLocal = isLocal;
  }

  public static boolean isOutbox(byte[] key) {
    return key.length > OUTBOX_BYTES.length && Bytes.startsWith(key, OUTBOX_BYTES);
  }

  /** The outboxes from which a job could be taken now. It changes nothing. */
  public static List<byte[]> outboxesWithJobs(Database db) {
    return outboxes(db).stream()
        .filter(key -> db.lookupRaw(key) instanceof JobQueue queue && JobTaker.isReady(queue))
        .toList();
  }

  static List<byte[]> outboxes(Database db) {
    return db.keys().queuesBeginning(Bytes.of(OUTBOX + "{")).stream()
        .filter(key -> Bytes.text(key).contains("}:"))
        .toList();
  }

  /** The name of the queue that an outbox is for. */
  public static byte[] addresseeOf(byte[] outbox) {
    return Arrays.copyOfRange(outbox, Bytes.text(outbox).indexOf("}:") + 2, outbox.length);
  }

  /** How the names begin that stand in for a queue whose key has another type. */
  public static String fallbackOf(byte[] queue) {
    return Bytes.text(queue) + ":fallback";
  }

  /** False if the key is known here to have another type. */
  boolean mayTakeJobs(byte[] queue) {
    Value value = isLocal.test(queue) ? db.lookup(queue) : null;
    return value == null || value instanceof JobQueue;
  }

  void add(byte[] queue, NewJob job) {
    List<byte[]> keys = localKeys(queue);
    byte[] key;
    if (keys.isEmpty()) {
      key = outboxFor(queue);
    } else {
      key = keys.get(keys.size() == 1 ? 0 : jobs.random().nextInt(keys.size()));
    }
    if (!isPlain(key)) {
      key = firstUsable(fallbackOf(queue), name -> isPlain(name));
    }
    OpenQueue open = jobs.openOrCreate(db, key);
    if (keys.isEmpty()) {
      // No number of failovers may fail a job on its way, and none is of interest afterwards.
      open.queue().set(QueueSetting.MAX_STALLS, QueueSetting.NONE);
      open.queue().set(QueueSetting.KEEP_COMPLETED, 0);
      open.queue().set(QueueSetting.KEEP_EVENTS, 0);
      open.queue().set(QueueSetting.RESEND_IDS, 0);
      job.id = ids.next(key, open.queue(), jobs.random());
    }
    JobAdder.add(open, job);
  }

  /** The first of {@code stem}, {@code stem:2} and so on that is a key of this shard and usable. */
  byte[] firstUsable(String stem, Predicate<byte[]> usable) {
    byte[] name = Bytes.of(stem);
    for (long number = 2; !isLocal.test(name) || !usable.test(name); number++) {
      name = Bytes.of(stem + ":" + number);
    }
    return name;
  }

  private List<byte[]> localKeys(byte[] queue) {
    if (!isLocal.test(queue)) {
      // The list of partitions is on another shard, so they are found by the form of their keys.
      return db.keys().queuesBeginning(PartitionRules.prefixOf(queue)).stream()
          .filter(key -> PartitionRules.isPartitionOf(queue, key) && isLocal.test(key))
          .toList();
    }
    return db.lookup(queue) instanceof JobQueue sharded && sharded.isSharded()
        ? sharded.partitions().stream().filter(isLocal).toList()
        : List.of(queue);
  }

  private byte[] outboxFor(byte[] queue) {
    return LongStream.iterate(0, tag -> tag + 1)
        .mapToObj(tag -> Bytes.of(OUTBOX + "{" + tag + "}:" + Bytes.text(queue)))
        .filter(key -> isLocal.test(key) && isPlain(key))
        .findFirst()
        .orElseThrow();
  }

  private boolean isPlain(byte[] key) {
    Value value = db.lookup(key);
    return value == null || (value instanceof JobQueue queue && !queue.isSharded());
  }
}
