package dev.millrace.broker.jobs;

import dev.millrace.broker.effect.EffectReader;
import dev.millrace.broker.effect.EffectWriter;

/**
 * What is left of a trimmed or replaced job, so that a resent command is still recognised.
 *
 * @param state unfinished if the job was replaced
 */
@SuppressWarnings("ArrayRecordComponent") // Tombstones are never compared.
record Tombstone(
    long atMillis, byte[] id, JobState state, long finishEventId, long endedToken, Ending ending) {
  static Tombstone of(Job job, long nowMillis) {
    return new Tombstone(
        nowMillis, job.key(), job.state, job.finishEventId, job.endedToken, job.ending);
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
