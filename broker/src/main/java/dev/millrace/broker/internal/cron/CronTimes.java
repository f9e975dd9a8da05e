package dev.millrace.broker.internal.cron;

import dev.millrace.broker.internal.reply.ErrorReply;
import dev.millrace.broker.internal.timer.TimerQueue;
import java.time.Instant;
import java.time.LocalDateTime;
import java.time.ZoneOffset;
import java.time.zone.ZoneOffsetTransition;
import java.time.zone.ZoneRules;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The instants of a cron expression in a time zone.
 *
 * <p>Daylight saving is decided here: an expression that matches every hour follows elapsed time;
 * any other fires once for a repeated local time, and at the end of the gap for a skipped one.
 */
public final class CronTimes {
  private final List<CronExpression> alternatives;
  private final ZoneRules rules;

  private CronTimes(List<String> expressions, String zone, byte[] seed) {
    rules = Zones.of(zone).getRules();
    alternatives = expressions.stream().map(text -> new CronExpression(text, seed)).toList();
  }

  /**
   * Throws {@link ErrorReply} for a bad expression or zone.
   *
   * @param seed decides which value each {@code H} stands for
   */
  public static CronTimes parse(String expression, String zone, byte[] seed) {
    return new CronTimes(List.of(expression), zone, seed);
  }

  /** As {@link #parse}, but also takes all that storage format 1 may hold. */
  public static CronTimes parseStored(String expression, String zone, byte[] seed) {
    try {
      return parse(expression, zone, seed);
    } catch (ErrorReply fault) {
      try {
        return new CronTimes(Format1Syntax.respell(expression), zone, seed);
      } catch (ErrorReply ignored) {
        // The first error quotes the expression as its user wrote it.
        throw fault;
      }
    }
  }

  /** The first instant later than this one, or {@link TimerQueue#NEVER}. */
  public long after(long millis) {
    Instant from = Instant.ofEpochSecond(Math.floorDiv(millis, 1000));
    long firstMillis = TimerQueue.NEVER;
    for (CronExpression cron : alternatives) {
      Instant next = cron.matchesEveryHour() ? byElapsedTime(cron, from) : byLocalTime(cron, from);
      if (next != null) {
        firstMillis = Math.min(firstMillis, next.toEpochMilli());
      }
    }
    return firstMillis;
  }

  /** Looks in one span of equal offset after the other. */
  private @Nullable Instant byElapsedTime(CronExpression cron, Instant after) {
    Instant from = after;
    while (true) {
      Instant earliest = from.plusSeconds(1);
      ZoneOffset offset = rules.getOffset(earliest);
      LocalDateTime local = cron.after(LocalDateTime.ofInstant(from, offset));
      if (local == null) {
        return null;
      }
      ZoneOffsetTransition change = rules.nextTransition(earliest);
      if (change == null || local.toInstant(offset).isBefore(change.getInstant())) {
        return local.toInstant(offset);
      }
      from = change.getInstant().minusSeconds(1);
    }
  }

  private @Nullable Instant byLocalTime(CronExpression cron, Instant after) {
    LocalDateTime from = LocalDateTime.ofInstant(after, rules.getOffset(after));
    ZoneOffsetTransition overlap = rules.getTransition(from);
    if (overlap != null && !after.isBefore(overlap.getInstant())) {
      // The local times up to the end of the overlap have all had their turn.
      from = overlap.getDateTimeBefore().minusSeconds(1);
    }
    LocalDateTime local = cron.after(from);
    if (local == null) {
      return null;
    }
    ZoneOffsetTransition change = rules.getTransition(local);
    // In an overlap, the offset is the one before the change.
    return change != null && change.isGap()
        ? change.getInstant()
        : local.toInstant(rules.getOffset(local));
  }
}
