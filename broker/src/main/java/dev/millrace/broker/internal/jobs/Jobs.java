package dev.millrace.broker.internal.jobs;

import dev.millrace.broker.internal.effect.EffectWriter;
import dev.millrace.broker.internal.keyspace.Database;
import dev.millrace.broker.internal.keyspace.Keyspace;
import dev.millrace.broker.internal.keyspace.StepClock;
import dev.millrace.broker.internal.reply.ErrorReply;
import java.util.function.Consumer;
import java.util.function.LongPredicate;
import java.util.random.RandomGenerator;
import org.jspecify.annotations.Nullable;

/**
 * Opens the queues of one engine for reading or writing, and connects them to the keyspace's
 * timers. Only the engine's holder may call.
 */
public final class Jobs {
  final StepClock stepClock;
  final RandomGenerator random;

  /**
   * Whether the heap has room for a schedule's job of this many bytes. No client sends such a job,
   * so no command is checked for it.
   */
  final LongPredicate hasRoom;

  final EffectWriter scratch = new EffectWriter();
  final Flows flows = new Flows(this);
  private final Keyspace keyspace;
  private final JobQueue missing = JobQueue.TYPE.factory().apply(0);

  /**
   * Makes queues known to the keyspace, and lets it run their timers.
   *
   * @param onAwaitedTimer gets the key of a queue whose timer runs while no job can be taken
   */
  public Jobs(
      Keyspace keyspace,
      RandomGenerator random,
      LongPredicate hasRoom,
      Consumer<byte[]> onAwaitedTimer) {
    this.hasRoom = hasRoom;
    this.keyspace = keyspace;
    this.stepClock = keyspace.stepClock();
    this.random = random;
    keyspace.register(
        JobQueue.TYPE,
        (db, key) -> {
          OpenQueue open = openOrCreate(db, key);
          // An overdue job at the front of the line holds up takes until this timer fails it.
          if (!JobTaker.isReady(open.queue)
              || stepClock.hasPassed(AgeLimit.dueAtMillis(open.queue))) {
            onAwaitedTimer.accept(key);
          }
          MaintenanceTask.runDue(open);
        });
    keyspace.onLinkedValueDisplaced(flows::displaced);
    keyspace
        .history()
        .trimWith(
            (db, key, keptBytes, untilMillis) ->
                HistoryTrimmer.trim(openIfQueue(db, key), keptBytes, untilMillis));
  }

  /** The queue to read. A missing one reads as empty. */
  public JobQueue read(Database db, byte[] key) {
    JobQueue queue = db.read(key, JobQueue.TYPE);
    return queue == null ? missing : requirePlain(queue);
  }

  public @Nullable OpenQueue open(Database db, byte[] key) {
    JobQueue queue = db.write(key, JobQueue.TYPE);
    return queue == null ? null : new OpenQueue(this, db, key, requirePlain(queue));
  }

  /** Call it once nothing can fail. */
  public OpenQueue openOrCreate(Database db, byte[] key) {
    return new OpenQueue(this, db, key, requirePlain(db.writeOrCreate(key, JobQueue.TYPE)));
  }

  /** As {@link #open}, but a key of another type counts as missing. */
  @Nullable OpenQueue openIfQueue(Database db, byte[] key) {
    return db.lookup(key) instanceof JobQueue queue && !queue.isSharded() ? open(db, key) : null;
  }

  /** Refuses the name of a sharded queue, where no worker would look for a job. */
  static JobQueue requirePlain(JobQueue queue) {
    if (queue.isSharded()) {
      throw new ErrorReply(
          "SHARDED the queue is sharded; open it as such, or use the keys that QUEUE.PARTITIONS gives");
    }
    return queue;
  }

  boolean hasColdData() {
    return keyspace.coldData().diskBytes() > 0;
  }

  /** The engine's seeded source of randomness. */
  public RandomGenerator random() {
    return random;
  }

  public Flows flows() {
    return flows;
  }

  /** Gives every active job one fresh lease period, in constant time for each queue. */
  public void resume() {
    keyspace.forEachTimed(
        JobQueue.TYPE,
        (db, key) -> {
          OpenQueue open = openIfQueue(db, key);
          if (open != null && open.queue.runningCount() > 0) {
            open.queue.set(QueueVariable.RESUMED_AT, open.nowMillis);
          }
        });
  }

  /** Has all next ticks worked out again after the clock went back, in constant time a queue. */
  public void reviewSchedules() {
    keyspace.forEachTimed(
        JobQueue.TYPE,
        (db, key) -> {
          OpenQueue open = openIfQueue(db, key);
          if (open != null) {
            Scheduler.beginReview(open);
          }
        });
  }
}
