package dev.millrace.broker.internal.jobs;

import static java.util.Objects.requireNonNull;

import dev.millrace.broker.internal.collection.Keyed;
import dev.millrace.broker.internal.collection.RankedTree;
import dev.millrace.broker.internal.effect.EffectReader;
import dev.millrace.broker.internal.effect.EffectWriter;
import dev.millrace.broker.internal.effect.Fields;
import org.jspecify.annotations.Nullable;

/** The jobs that share a group key. It changes only during an update by {@link JobGroups}. */
final class JobGroup extends Keyed {
  /** Says that the group has no limit of its own, and follows the queue's setting. */
  static final long INHERITED = 0;

  final Object owner;

  /** The hot waiting jobs, by place. A group whose jobs are all on disk saves its heap. */
  private @Nullable RankedTree<Object> line;

  /** How many waiting jobs are cold. */
  int coldCount;

  /** Marks the rows of those jobs in {@link JobGroups#coldLines}, while there are any. */
  long number;

  int running;
  long concurrency = INHERITED;
  long rateLimit = INHERITED;
  long ratePeriodMillis = INHERITED;
  long rateUsed;

  /** How many failed jobs halt it. */
  int halts;

  long rateEndsAtMillis = Job.UNSET;

  /**
   * The place in line that the group was given at its latest delivery. Its next job waits behind
   * that place, so groups take turns.
   */
  long turn;

  boolean ready;
  int readyPriority;
  long readyPlace;

  JobGroup(byte[] key, Object owner) {
    super(key);
    this.owner = owner;
  }

  JobGroup copyFor(Object newOwner) {
    JobGroup copy = new JobGroup(key(), newOwner);
    copy.line = line == null ? null : line.fork();
    copy.coldCount = coldCount;
    copy.number = number;
    copy.running = running;
    copy.concurrency = concurrency;
    copy.rateLimit = rateLimit;
    copy.ratePeriodMillis = ratePeriodMillis;
    copy.rateUsed = rateUsed;
    copy.rateEndsAtMillis = rateEndsAtMillis;
    copy.turn = turn;
    copy.halts = halts;
    return copy;
  }

  int waitingCount() {
    return coldCount + (line == null ? 0 : line.size());
  }

  @Nullable Object hotHead() {
    return line == null ? null : line.first();
  }

  /** The place of the first hot job, or the greatest number if there is none. */
  long hotHeadPlace() {
    return line == null || line.isEmpty() ? Long.MAX_VALUE : line.firstOrder();
  }

  long lineBytes() {
    return line == null ? 0 : line.heapBytes();
  }

  void addHot(Job job) {
    if (line == null) {
      line = new RankedTree<>(JobIndex.BY_PLACE);
    }
    line.add(job.place, job.stored());
  }

  void removeHot(Job job) {
    requireNonNull(line).removePresent(job.place, job.stored());
    if (coldCount > 0 && line.isEmpty()) {
      line = null;
    }
  }

  /** Whether there is nothing to remember about it. */
  boolean isIdle() {
    return waitingCount() == 0
        && running == 0
        && rateEndsAtMillis == Job.UNSET
        && halts == 0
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
