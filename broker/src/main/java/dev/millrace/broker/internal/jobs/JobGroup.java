package dev.millrace.broker.internal.jobs;

import dev.millrace.broker.internal.collection.Keyed;
import dev.millrace.broker.internal.collection.RankedTree;
import dev.millrace.broker.internal.effect.EffectReader;
import dev.millrace.broker.internal.effect.EffectWriter;
import dev.millrace.broker.internal.effect.Fields;

/** The jobs that share a group key. It changes only during an update by {@link JobGroups}. */
final class JobGroup extends Keyed {
  /** Says that the group has no limit of its own, and follows the queue's setting. */
  static final long INHERITED = 0;

  final Object owner;

  /** The waiting jobs, by place. */
  final RankedTree<Object> line;

  int running;
  long concurrency = INHERITED;
  long rateLimit = INHERITED;
  long ratePeriodMillis = INHERITED;
  long rateUsed;
  long rateEndsAtMillis = Job.UNSET;

  /**
   * The place in line that the group was given at its latest delivery. Its next job waits behind
   * that place, so groups take turns.
   */
  long turn;

  boolean ready;
  int readyPriority;
  long readyPlace;

  JobGroup(byte[] key, Object owner, RankedTree<Object> line) {
    super(key);
    this.owner = owner;
    this.line = line;
  }

  JobGroup copyFor(Object newOwner) {
    JobGroup copy = new JobGroup(key(), newOwner, line.fork());
    copy.running = running;
    copy.concurrency = concurrency;
    copy.rateLimit = rateLimit;
    copy.ratePeriodMillis = ratePeriodMillis;
    copy.rateUsed = rateUsed;
    copy.rateEndsAtMillis = rateEndsAtMillis;
    copy.turn = turn;
    return copy;
  }

  /** Whether there is nothing to remember about it. */
  boolean isIdle() {
    return line.isEmpty()
        && running == 0
        && rateEndsAtMillis == Job.UNSET
        && concurrency == INHERITED
        && rateLimit == INHERITED
        && ratePeriodMillis == INHERITED;
  }

  long limit(QueueSetting setting, long[] queueSettings) {
    long own =
        switch (setting) {
          case GROUP_CONCURRENCY -> concurrency;
          case GROUP_RATE_LIMIT -> rateLimit;
          case GROUP_RATE_PERIOD -> ratePeriodMillis;
          default -> INHERITED;
        };
    return own == INHERITED ? queueSettings[Fields.code(setting)] : own;
  }

  void writeState(EffectWriter out) {
    out.putLong(concurrency).putLong(rateLimit).putLong(ratePeriodMillis);
    out.putLong(rateUsed).putLong(rateEndsAtMillis).putLong(turn);
  }

  void readState(EffectReader in) {
    concurrency = in.getLong();
    rateLimit = in.getLong();
    ratePeriodMillis = in.getLong();
    rateUsed = in.getLong();
    rateEndsAtMillis = in.getLong();
    turn = in.getLong();
  }
}
