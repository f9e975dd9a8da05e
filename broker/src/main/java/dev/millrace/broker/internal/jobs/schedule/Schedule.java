package dev.millrace.broker.internal.jobs.schedule;

import dev.millrace.broker.internal.bytes.Heap;
import dev.millrace.broker.internal.collection.DeadlineEntry;
import dev.millrace.broker.internal.effect.EffectReader;
import dev.millrace.broker.internal.effect.EffectWriter;
import dev.millrace.broker.internal.effect.Fields;
import dev.millrace.broker.internal.timer.TimerQueue;
import java.util.Arrays;
import java.util.function.Function;

/**
 * A job that is added again and again, keyed by the schedule's name and due at its next tick. Its
 * timetable and job stay in their stored form, and are unpacked for each use. So it takes little
 * memory, and never more than was counted.
 */
public final class Schedule extends DeadlineEntry {
  /** The object, and its place in the order of times when the tree's nodes are half full. */
  private static final int OBJECT_BYTES = Heap.objectBytes(48 + 28);

  public final long ticks;

  /**
   * The next tick is the first one after this time, which is that of the last tick or of the
   * setting. It is {@link Timetable#UNSET} in a schedule of format 1.
   */
  public final long sinceMillis;

  private final byte[] definition;

  private Schedule(byte[] name, long nextMillis, long ticks, long sinceMillis, byte[] definition) {
    super(name, nextMillis);
    this.ticks = ticks;
    this.sinceMillis = sinceMillis;
    this.definition = definition;
  }

  /** One that has no next tick yet. */
  public static Schedule of(byte[] name, Timetable timetable, byte[] template) {
    return new Schedule(name, TimerQueue.NEVER, 0, Timetable.UNSET, pack(timetable, template));
  }

  Schedule with(long nextMillis, long ticks, long sinceMillis) {
    return new Schedule(key(), nextMillis, ticks, sinceMillis, definition);
  }

  public Timetable timetable() {
    return Timetable.read(new EffectReader(definition, definition.length));
  }

  /** A reader of the template from which each tick makes its job. */
  public EffectReader template() {
    EffectReader in = new EffectReader(definition, definition.length);
    Timetable.read(in);
    return in;
  }

  /** Whether it would tick as the other does. */
  public boolean isSameAs(Schedule other) {
    return dueAtMillis == other.dueAtMillis
        && ticks == other.ticks
        && Arrays.equals(definition, other.definition);
  }

  @Override
  public long heapBytes() {
    return OBJECT_BYTES + Fields.heapBytes(key()) + Fields.heapBytes(definition);
  }

  /**
   * The count is stored as its complement, which is negative. That tells a reader that {@link
   * #sinceMillis} follows, which format 1 lacks.
   */
  @Override
  public void write(EffectWriter out) {
    out.putBytes(key()).putLong(dueAtMillis).putLong(~ticks).putLong(sinceMillis);
    out.putEffects(definition, 0, definition.length);
  }

  /**
   * Reads what {@link #write} wrote.
   *
   * @param templateReader consumes a template, whose length only the queue can tell, and returns it
   */
  public static Schedule read(EffectReader in, Function<EffectReader, byte[]> templateReader) {
    byte[] name = in.getBytes();
    long nextMillis = in.getLong();
    long count = in.getLong();
    long ticks = count < 0 ? ~count : count;
    long sinceMillis = count < 0 ? in.getLong() : Timetable.UNSET;
    Timetable timetable = Timetable.read(in);
    return new Schedule(
        name, nextMillis, ticks, sinceMillis, pack(timetable, templateReader.apply(in)));
  }

  private static byte[] pack(Timetable timetable, byte[] template) {
    EffectWriter out = new EffectWriter();
    timetable.write(out);
    out.putEffects(template, 0, template.length);
    return out.toBytes();
  }
}
