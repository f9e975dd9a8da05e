package dev.millrace.broker.internal.jobs.schedule;

import dev.millrace.broker.internal.bytes.Bytes;
import dev.millrace.broker.internal.cron.CronTimes;
import dev.millrace.broker.internal.effect.EffectReader;
import dev.millrace.broker.internal.effect.EffectWriter;
import dev.millrace.broker.internal.effect.Fields;
import dev.millrace.broker.internal.reply.ErrorReply;
import dev.millrace.broker.internal.timer.TimerQueue;
import java.util.Objects;
import java.util.function.LongUnaryOperator;
import org.jspecify.annotations.Nullable;

/** When a schedule ticks: at a fixed interval or by a cron expression, within bounds. */
public final class Timetable {
  /** An interval, time or limit that is absent. */
  public static final long UNSET = 0;

  public long everyMillis = UNSET;
  public @Nullable String cron;
  public String zone = "UTC";
  public long startMillis = UNSET;
  public long endMillis = UNSET;
  public long limit = UNSET;

  /** Throws {@link ErrorReply} if a new schedule may not have this expression or zone. */
  public void check(byte[] name, long nowMillis) {
    if (cron != null && CronTimes.parse(cron, zone, name).after(nowMillis) == TimerQueue.NEVER) {
      throw new ErrorReply("ERR the cron expression matches no date");
    }
  }

  boolean hasRhythmOf(Timetable other) {
    return everyMillis == other.everyMillis
        && Objects.equals(cron, other.cron)
        && zone.equals(other.zone)
        && startMillis == other.startMillis;
  }

  /**
   * Gives the first tick after any time, whatever the end and limit. Throws {@link ErrorReply} if
   * this JVM cannot evaluate the expression or its zone.
   *
   * @param anchorMillis one of the times that an interval without a start ticks at
   */
  LongUnaryOperator tickAfter(byte[] name, long anchorMillis) {
    if (cron != null) {
      CronTimes times = CronTimes.parseStored(cron, zone, name);
      return millis -> times.after(Math.max(millis, startMillis - 1));
    }
    long originMillis = startMillis == UNSET ? anchorMillis : startMillis;
    return millis ->
        Math.max(
            startMillis, millis + everyMillis - Math.floorMod(millis - originMillis, everyMillis));
  }

  /** The tick, or {@link TimerQueue#NEVER} if the end or the limit comes first. */
  long bound(long tickMillis, long ticksSoFar) {
    boolean over =
        (endMillis != UNSET && tickMillis > endMillis) || (limit != UNSET && ticksSoFar >= limit);
    return over ? TimerQueue.NEVER : tickMillis;
  }

  void write(EffectWriter out) {
    out.putLong(everyMillis)
        .putLong(startMillis)
        .putLong(endMillis)
        .putLong(limit)
        .putBytes(Bytes.of(zone));
    Fields.putOptional(out, cron == null ? null : Bytes.of(cron));
  }

  static Timetable read(EffectReader in) {
    Timetable timetable = new Timetable();
    timetable.everyMillis = in.getLong();
    timetable.startMillis = in.getLong();
    timetable.endMillis = in.getLong();
    timetable.limit = in.getLong();
    timetable.zone = Bytes.text(in.getBytes());
    byte[] cron = Fields.getOptional(in);
    timetable.cron = cron == null ? null : Bytes.text(cron);
    return timetable;
  }
}
