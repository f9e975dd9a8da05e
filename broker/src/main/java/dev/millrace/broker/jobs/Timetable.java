package dev.millrace.broker.jobs;

import static java.util.Objects.requireNonNull;

import dev.millrace.broker.bytes.Bytes;
import dev.millrace.broker.effect.EffectReader;
import dev.millrace.broker.effect.EffectWriter;
import dev.millrace.broker.reply.ErrorReply;
import dev.millrace.broker.time.TimerQueue;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** When a schedule ticks: at a fixed interval or by a cron expression, within bounds. */
public final class Timetable {
  public long everyMillis = Job.UNSET;
  public @Nullable String cron;
  public String zone = "UTC";
  public long startMillis = Job.UNSET;
  public long endMillis = Job.UNSET;
  public long limit = Job.UNSET;

  /** Parsed on first use, which replay and snapshots never make. */
  private @Nullable CronTimes cronTimes;

  /** Throws {@link ErrorReply} if the expression or its zone is no good. */
  public void check(long nowMillis) {
    if (cron != null && cronTimes().after(nowMillis) == TimerQueue.NEVER) {
      throw new ErrorReply("ERR the cron expression matches no date");
    }
  }

  boolean hasRhythmOf(Timetable other) {
    return everyMillis == other.everyMillis
        && Objects.equals(cron, other.cron)
        && zone.equals(other.zone)
        && startMillis == other.startMillis;
  }

  /** The first tick after a time, whatever the end and limit. Intervals count from the anchor. */
  long after(long millis, long anchorMillis) {
    if (cron != null) {
      return cronTimes().after(Math.max(millis, startMillis - 1));
    }
    return anchorMillis > millis
        ? anchorMillis
        : millis + everyMillis - (millis - anchorMillis) % everyMillis;
  }

  /** The tick, or {@link TimerQueue#NEVER} if the end or the limit comes first. */
  long bound(long tickMillis, long ticksSoFar) {
    boolean over =
        (endMillis != Job.UNSET && tickMillis > endMillis)
            || (limit != Job.UNSET && ticksSoFar >= limit);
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

  private CronTimes cronTimes() {
    if (cronTimes == null) {
      cronTimes = new CronTimes(requireNonNull(cron), zone);
    }
    return cronTimes;
  }
}
