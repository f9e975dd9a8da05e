package dev.millrace.broker.internal.jobs;

import dev.millrace.broker.internal.bytes.Heap;
import dev.millrace.broker.internal.effect.EffectReader;
import dev.millrace.broker.internal.effect.EffectWriter;
import dev.millrace.broker.internal.timer.TimerQueue;
import java.util.Arrays;

/**
 * A job that is added again and again, keyed by the schedule's name and dated by its next tick. Its
 * timetable and job stay in their stored form, and are unpacked for each use. So it takes little
 * memory, and never more than was counted.
 */
final class Schedule extends Dated {
  /** The object, and its place in the order of times when the tree's nodes are half full. */
  private static final int OBJECT_BYTES = Heap.objectBytes(48 + 28);

  final long ticks;

  /**
   * The next tick is the first one after this time, which is that of the last tick or of the
   * setting. It is {@link Job#UNSET} in a schedule of format 1.
   */
  final long sinceMillis;

  private final byte[] definition;

  private Schedule(byte[] name, long nextMillis, long ticks, long sinceMillis, byte[] definition) {
    super(name, nextMillis);
    this.ticks = ticks;
    this.sinceMillis = sinceMillis;
    this.definition = definition;
  }

  /** One that has no next tick yet. */
  static Schedule of(byte[] name, Timetable timetable, NewJob job) {
    return new Schedule(name, TimerQueue.NEVER, 0, Job.UNSET, pack(timetable, job));
  }

  Schedule with(long nextMillis, long ticks, long sinceMillis) {
    return new Schedule(key(), nextMillis, ticks, sinceMillis, definition);
  }

  Timetable timetable() {
    return Timetable.read(new EffectReader(definition, definition.length));
  }

  NewJob job() {
    EffectReader in = new EffectReader(definition, definition.length);
    Timetable.read(in);
    return readJob(in);
  }

  /** Whether it would tick as the other does. */
  boolean isSameAs(Schedule other) {
    return dueAtMillis == other.dueAtMillis
        && ticks == other.ticks
        && Arrays.equals(definition, other.definition);
  }

  @Override
  long heapBytes() {
    return OBJECT_BYTES + Fields.heapBytes(key()) + Fields.heapBytes(definition);
  }

  /** The complement of the count is negative, and says that a time follows which format 1 lacks. */
  @Override
  void write(EffectWriter out) {
    out.putBytes(key()).putLong(dueAtMillis).putLong(~ticks).putLong(sinceMillis);
    out.putEffects(definition, 0, definition.length);
  }

  static Schedule read(EffectReader in) {
    byte[] name = in.getBytes();
    long nextMillis = in.getLong();
    long count = in.getLong();
    long ticks = count < 0 ? ~count : count;
    long sinceMillis = count < 0 ? in.getLong() : Job.UNSET;
    Timetable timetable = Timetable.read(in);
    return new Schedule(name, nextMillis, ticks, sinceMillis, pack(timetable, readJob(in)));
  }

  private static NewJob readJob(EffectReader in) {
    return new NewJob(in.getBytes(), JobOptions.read(in));
  }

  private static byte[] pack(Timetable timetable, NewJob job) {
    EffectWriter out = new EffectWriter();
    timetable.write(out);
    job.options.write(out.putBytes(job.payload));
    return out.toBytes();
  }
}
