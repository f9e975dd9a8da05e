package dev.millrace.broker.jobs;

import dev.millrace.broker.effect.EffectReader;
import dev.millrace.broker.effect.EffectWriter;
import dev.millrace.broker.types.Keyed;

/** What is left of a trimmed or replaced job, so that a resent command is still recognised. */
final class Tombstone extends Keyed {
  private static final int OBJECT_BYTES = 48;

  /** Unfinished if the job was replaced. */
  final JobState state;

  final long finishEventId;
  final long endedToken;
  final Ending ending;

  Tombstone(Job job) {
    this(job.key(), job.state, job.finishEventId, job.endedToken, job.ending);
  }

  private Tombstone(byte[] id, JobState state, long finishEventId, long endedToken, Ending ending) {
    super(id);
    this.state = state;
    this.finishEventId = finishEventId;
    this.endedToken = endedToken;
    this.ending = ending;
  }

  long heapBytes() {
    return OBJECT_BYTES + Fields.heapBytes(key());
  }

  void write(EffectWriter out) {
    out.putBytes(key()).putLong(Fields.code(state)).putLong(finishEventId);
    out.putLong(endedToken).putLong(Fields.code(ending));
  }

  static Tombstone read(EffectReader in) {
    return new Tombstone(
        in.getBytes(),
        Fields.getEnum(in, JobState.values()),
        in.getLong(),
        in.getLong(),
        Fields.getEnum(in, Ending.values()));
  }
}
