package dev.millrace.broker.internal.jobs;

import dev.millrace.broker.internal.collection.DeadlineEntry;
import dev.millrace.broker.internal.collection.DeadlineIndex;
import dev.millrace.broker.internal.collection.RowTree;
import dev.millrace.broker.internal.effect.EffectReader;
import dev.millrace.broker.internal.effect.Fields;
import dev.millrace.broker.internal.jobs.schedule.Schedule;
import dev.millrace.broker.internal.jobs.schedule.Timetable;
import dev.millrace.broker.internal.reply.ErrorReply;
import dev.millrace.broker.internal.timer.TimerQueue;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;

/**
 * Rebuilds a queue from a description that a client sent. Replay trusts its effects, so this admits
 * only those that {@link JobQueue#describe} gives, and checks what the queue's indexes and timers
 * rely on. After an {@link IllegalArgumentException} the queue must be dropped.
 */
public final class QueueRestorer {
  /** No count or time comes near this, and no sum of a few of them overflows. */
  private static final long MAX_NUMBER = 1L << 60;

  private final JobQueue queue;

  /**
   * Places break every tie in the indexes, so no two jobs or groups share one. Each is a row's
   * first number.
   */
  private final RowTree places = new RowTree(2);

  /** The queue is new, and no key holds it. It may spill between any two effects. */
  public QueueRestorer(JobQueue queue) {
    this.queue = queue;
  }

  public void apply(EffectReader effect) {
    try {
      apply(effect.getInt(), effect);
    } catch (IndexOutOfBoundsException | ArithmeticException | ErrorReply e) {
      throw new IllegalArgumentException("one of its parts cannot be read", e);
    }
    check(!effect.hasMore(), "length");
  }

  public JobQueue finish() {
    long lastPlace = queue.get(QueueVariable.LAST_PLACE);
    check(
        queue.get(QueueVariable.UNGROUPED_TURN) <= lastPlace
            && places.countBelow(lastPlace + 1, 0) == places.size(),
        "place in line");
    check(
        !queue.isSharded() || (places.size() == 0 && queue.dueAtMillis() == TimerQueue.NEVER),
        "partition");
    if (QueueUpgrade.isDue(queue)) {
      QueueUpgrade.apply(queue, 1, name -> null);
    }
    return queue;
  }

  private void apply(int operation, EffectReader in) {
    switch (operation) {
      case QueueEffect.ADD -> add(Job.of(in.getBytes()));
      case QueueEffect.STATE -> readState(queue.beginUpdate(known(in.getBytes())), in);
      case QueueEffect.ATTEMPT ->
          queue.appendAttempt(known(in.getBytes()).key(), Attempt.unpack(in.getBytes()).pack());
      case QueueEffect.LOG -> queue.appendLogLine(known(in.getBytes()).key(), in.getBytes());
      case QueueEffect.CHILD -> {
        Job parent = known(in.getBytes());
        check(in.getInt() == parent.childCount(), "child");
        queue.putChild(parent.key(), parent.childCount(), Child.read(in));
      }
      case QueueEffect.GROUP -> readGroup(queue.store.groups.beginUpdate(in.getBytes()), in);
      case QueueEffect.SETTING -> set(Fields.getEnum(in, QueueSetting.values()), in.getLong());
      case QueueEffect.VARIABLE -> set(Fields.getEnum(in, QueueVariable.values()), in.getLong());
      case QueueEffect.EVENTS_AFTER -> {
        long id = in.getLong();
        check(queue.events.lastId() == 0 && areNatural(id), "event id");
        queue.events.records.startAfter(id);
      }
      case QueueEffect.TOMBSTONE -> {
        Tombstone tombstone = Tombstone.read(in);
        check(areNatural(tombstone.atMillis()), "time");
        queue.store.tombstones.records.add(tombstone);
      }
      case QueueEffect.TOMBSTONE_BLOCK -> {
        TombstoneBlocks.Block block = TombstoneBlocks.Block.read(in);
        check(areNatural(block.dueAtMillis), "time");
        queue.store.tombstones.blocks.put(block);
      }
      case QueueEffect.PRODUCER -> put(queue.producers, ProducerState.read(in));
      case QueueEffect.CLAIM -> put(queue.claims, DedupClaim.read(in));
      case QueueEffect.REVOKED_LEASE -> {
        RevokedLease revoked = RevokedLease.read(in);
        check(areNatural(revoked.dueAtMillis, revoked.leaseMillis), "time");
        queue.putRevokedLease(revoked);
      }
      case QueueEffect.HALT -> putHalt(GroupHalt.read(in));
      case QueueEffect.RECEIPT -> put(queue.receipts, TakeReceipt.read(in));
      case QueueEffect.SCHEDULE -> {
        put(queue.schedules, checked(Scheduler.read(in)));
        queue.scheduleTimer.beginReview();
      }
      case QueueEffect.PARTITIONS -> {
        List<byte[]> keys = PartitionRules.read(in);
        check(PartitionRules.areInOrder(keys), "partition");
        queue.shard(keys);
      }
      case QueueEffect.EVENT -> queue.replay(operation, in);
      default -> check(false, "operation");
    }
  }

  private void add(Job job) {
    check(queue.find(job.key()) == null && queue.halts.size() == 0, "job id");
    check(!job.canStayPacked() || job.packed[0] == job.key().length, "job id");
    check(areNatural(job.createdAtMillis, job.dueAtMillis, job.rejoinedAtMillis), "time");
    checkOptions(job.options);
    takePlace(job);
    queue.add(job);
  }

  private void putHalt(GroupHalt halt) {
    check(queue.halts.get(halt.key()) == null && areNatural(halt.dueAtMillis), "halt");
    Job job = queue.find(halt.key());
    if (job == null) {
      check(halt.place > 0, "halt");
      take(halt.place);
    } else {
      check(
          job.state == JobState.FAILED
              && job.place == halt.place
              && Arrays.equals(job.options.group, halt.group),
          "halt");
    }
    queue.putHalt(halt);
  }

  private void readState(Job job, EffectReader in) {
    check(queue.halts.size() == 0, "halt");
    places.remove(Math.abs(job.place), 0);
    job.readState(in);
    takePlace(job);
    check(
        areNatural(
            job.dueAtMillis,
            job.excusedMillis,
            job.failures,
            job.stalls,
            job.startedAtMillis,
            job.leaseMillis,
            job.leaseUntilMillis,
            job.finishedAtMillis,
            job.rejoinedAtMillis,
            job.finishEventId),
        "job state");
    queue.commitUpdate(job);
  }

  private void readGroup(JobGroup group, EffectReader in) {
    group.readState(in);
    check(
        group.concurrency >= 0
            && group.rateLimit >= 0
            && areNatural(
                group.ratePeriodMillis, group.rateUsed, group.rateEndsAtMillis, group.turn),
        "group");
    if (group.turn != Job.UNSET) {
      take(group.turn);
    }
    queue.store.groups.commitUpdate();
  }

  private void set(QueueSetting setting, long value) {
    check(
        value == QueueSetting.NONE
            ? setting.takesNone()
            : value >= setting.min() && value <= setting.max(),
        "setting");
    // Settings come first. A later one would review every group.
    check(places.size() == 0 && queue.groupCount() == 0, "setting");
    queue.set(setting, value);
  }

  private void set(QueueVariable variable, long value) {
    check(
        areNatural(value)
            || variable == QueueVariable.AUDIT_FROM_PLACE
            || (variable == QueueVariable.PAUSED_UNTIL && value == TimerQueue.NEVER),
        "counter");
    queue.set(variable, value);
  }

  private <E extends DeadlineEntry> void put(DeadlineIndex<E> index, E entry) {
    check(entry.dueAtMillis == TimerQueue.NEVER || areNatural(entry.dueAtMillis), "time");
    queue.put(index, entry);
  }

  /** An expression or zone that this JVM cannot evaluate is no damage. The review suspends it. */
  private static Schedule checked(Schedule schedule) {
    Timetable times = schedule.timetable();
    JobOptions options = Scheduler.jobOf(schedule).options;
    check(
        areNatural(schedule.ticks, schedule.sinceMillis)
            && areNatural(times.everyMillis, times.startMillis, times.endMillis)
            && times.limit >= 0
            && (times.cron == null) != (times.everyMillis == Timetable.UNSET)
            && options.flow == null,
        "schedule");
    checkOptions(options);
    return schedule;
  }

  private static void checkOptions(JobOptions options) {
    check(
        areNatural(
                options.attempts - 1L,
                options.backoffMillis,
                options.maxBackoffMillis,
                options.jitterPercent,
                options.step,
                options.timeoutMillis)
            && Math.abs((long) options.priority) <= JobOptions.MAX_PRIORITY
            && options.jitterPercent <= 100
            && (options.group == null || !options.lifo)
            && (options.flow == null || options.flow.index() >= 0),
        "job option");
  }

  private void takePlace(Job job) {
    check(job.place > 0 || job.options.group == null, "place in line");
    take(job.place);
  }

  private void take(long place) {
    long distance = Math.abs(place);
    int rank = places.countBelow(distance, 0);
    boolean isTaken = rank < places.size() && places.get(rank, 0) == distance;
    check(distance > 0 && areNatural(distance) && !isTaken, "place in line");
    places.add(distance, 0);
  }

  private Job known(byte[] id) {
    Job job = queue.find(id);
    check(job != null, "job id");
    return Objects.requireNonNull(job);
  }

  private static boolean areNatural(long... numbers) {
    return Arrays.stream(numbers).allMatch(number -> number >= 0 && number <= MAX_NUMBER);
  }

  private static void check(boolean condition, String what) {
    if (!condition) {
      throw new IllegalArgumentException("it has an impossible " + what);
    }
  }
}
