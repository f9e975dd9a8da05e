package dev.millrace.broker.jobs;

import dev.millrace.broker.effect.EffectReader;
import dev.millrace.broker.effect.EffectWriter;

/** A job that is added again and again, keyed by the schedule's name and dated by its next tick. */
final class Schedule extends Dated {
  private static final int OBJECT_BYTES = 1500;

  final long ticks;
  final Timetable timetable;
  final NewJob job;

  Schedule(byte[] name, long nextMillis, long ticks, Timetable timetable, NewJob job) {
    super(name, timetable.bound(nextMillis, ticks));
    this.ticks = ticks;
    this.timetable = timetable;
    this.job = job;
  }

  @Override
  long heapBytes() {
    return OBJECT_BYTES + Fields.heapBytes(key()) + Fields.heapBytes(job.payload);
  }

  @Override
  void write(EffectWriter out) {
    timetable.write(out.putBytes(key()).putLong(dueAtMillis).putLong(ticks));
    job.options.write(out.putBytes(job.payload));
  }

  static Schedule read(EffectReader in) {
    return new Schedule(
        in.getBytes(),
        in.getLong(),
        in.getLong(),
        Timetable.read(in),
        new NewJob(in.getBytes(), JobOptions.read(in)));
  }
}
