package dev.millrace.broker.internal.jobs;

import dev.millrace.broker.internal.effect.EffectReader;
import dev.millrace.broker.internal.effect.EffectWriter;
import dev.millrace.broker.internal.effect.Fields;

/**
 * What is left of a trimmed or replaced job, so that a resent command is still recognised.
 *
 * @param state unfinished if the job was replaced
 */
@SuppressWarnings("ArrayRecordComponent") // Tombstones are never compared.
record Tombstone(
    long atMillis, byte[] id, JobState state, long finishEventId, long endedToken, Ending ending) {
  /** Stands for the token of a job that only one holder can have completed. */
  private static final long ANY_TOKEN = -1;

  static Tombstone of(Job job, long nowMillis) {
    return new Tombstone(
        nowMillis, job.key(), job.state, job.finishEventId, job.endedToken, job.ending);
  }

  /** All that is known of a job that completed without a failure, a stall or a result. */
  static Tombstone ofPlainCompletion(byte[] id) {
    return new Tombstone(Job.UNSET, id, JobState.COMPLETED, 0, ANY_TOKEN, Ending.DONE);
  }

  /**
   * Hides the earlier tombstones of an id. It is marked by the active state, which no real
   * tombstone has.
   */
  static Tombstone erasure(byte[] id, long nowMillis) {
    return new Tombstone(nowMillis, id, JobState.ACTIVE, 0, Job.UNSET, Ending.STALLED);
  }

  boolean isErasure() {
    return state == JobState.ACTIVE;
  }

  /** Whether this is the token of the job's latest delivery that ended. */
  boolean isEndedToken(long token) {
    return token != Job.UNSET && (endedToken == token || endedToken == ANY_TOKEN);
  }

  void write(EffectWriter out) {
    out.putLong(atMillis).putBytes(id).putLong(Fields.code(state)).putLong(finishEventId);
    out.putLong(endedToken).putLong(Fields.code(ending));
  }

  static Tombstone read(EffectReader in) {
    return new Tombstone(
        in.getLong(),
        in.getBytes(),
        Fields.getEnum(in, JobState.values()),
        in.getLong(),
        in.getLong(),
        Fields.getEnum(in, Ending.values()));
  }
}
