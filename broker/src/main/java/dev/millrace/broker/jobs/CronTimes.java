package dev.millrace.broker.jobs;

import com.cronutils.model.definition.CronDefinitionBuilder;
import com.cronutils.model.time.ExecutionTime;
import com.cronutils.parser.CronParser;
import dev.millrace.broker.bytes.Bytes;
import dev.millrace.broker.reply.ErrorReply;
import dev.millrace.broker.time.TimerQueue;
import java.time.DateTimeException;
import java.time.Instant;
import java.time.LocalDateTime;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.time.ZonedDateTime;
import java.time.zone.ZoneOffsetTransition;
import java.time.zone.ZoneRules;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/**
 * The instants of a cron expression in a time zone.
 *
 * <p>cron-utils only ever sees local times. Daylight saving is decided here: an expression that
 * names every hour follows elapsed time; any other fires once for a repeated local time, and at the
 * end of the gap for a skipped one.
 */
final class CronTimes {
  private static final int MAX_LENGTH = 512;
  private static final int HOUR_FIELD = 2;
  private static final int WEEKDAY_FIELD = 5;

  private final ExecutionTime times;
  private final ZoneRules rules;
  private final boolean everyHour;

  /** Throws {@link ErrorReply} for a bad expression or zone. */
  CronTimes(String expression, String zone) {
    try {
      rules = ZoneId.of(zone).getRules();
    } catch (DateTimeException e) {
      throw new ErrorReply("ERR unknown time zone '" + Bytes.excerpt(Bytes.of(zone), 64) + "'");
    }
    if (expression.length() > MAX_LENGTH) {
      throw new ErrorReply("ERR a cron expression has at most " + MAX_LENGTH + " characters");
    }
    List<String> fields =
        new ArrayList<>(Arrays.asList(expression.strip().replace('?', '*').split("\\s+")));
    if (fields.size() == 5) {
      fields.add(0, "0");
    } else if (fields.size() != 6) {
      throw new ErrorReply("ERR a cron expression has five fields, or six with seconds first");
    }
    // cron-utils reads SUN as 7, which cannot begin a range.
    fields.set(
        WEEKDAY_FIELD, fields.get(WEEKDAY_FIELD).toUpperCase(Locale.ROOT).replace("SUN-", "0-"));
    everyHour = fields.get(HOUR_FIELD).equals("*");
    try {
      times = ExecutionTime.forCron(parser().parse(String.join(" ", fields)));
    } catch (RuntimeException e) {
      throw new ErrorReply("ERR invalid cron expression: " + e.getMessage());
    }
  }

  /** The first instant later than this one, or {@link TimerQueue#NEVER}. */
  long after(long millis) {
    Instant from = Instant.ofEpochSecond(Math.floorDiv(millis, 1000));
    Instant next = everyHour ? byElapsedTime(from) : byLocalTime(from);
    return next == null ? TimerQueue.NEVER : next.toEpochMilli();
  }

  private @Nullable Instant byElapsedTime(Instant after) {
    Instant from = after;
    while (true) {
      Instant earliest = from.plusSeconds(1);
      ZoneOffset offset = rules.getOffset(earliest);
      LocalDateTime local = localAfter(LocalDateTime.ofInstant(from, offset));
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

  private @Nullable Instant byLocalTime(Instant after) {
    LocalDateTime local = localAfter(LocalDateTime.ofInstant(after, rules.getOffset(after)));
    while (local != null) {
      ZoneOffsetTransition change = rules.getTransition(local);
      // In an overlap, the offset is the earlier one.
      Instant instant =
          change != null && change.isGap()
              ? change.getInstant()
              : local.toInstant(rules.getOffset(local));
      if (instant.isAfter(after)) {
        return instant;
      }
      local = localAfter(local);
    }
    return null;
  }

  private @Nullable LocalDateTime localAfter(LocalDateTime local) {
    return times
        .nextExecution(local.atZone(ZoneOffset.UTC))
        .map(ZonedDateTime::toLocalDateTime)
        .orElse(null);
  }

  private static CronParser parser() {
    return new CronParser(
        CronDefinitionBuilder.defineCron()
            .withSeconds()
            .withValidRange(0, 59)
            .withStrictRange()
            .and()
            .withMinutes()
            .withValidRange(0, 59)
            .withStrictRange()
            .and()
            .withHours()
            .withValidRange(0, 23)
            .withStrictRange()
            .and()
            .withDayOfMonth()
            .withValidRange(1, 31)
            .supportsL()
            .withStrictRange()
            .and()
            .withMonth()
            .withValidRange(1, 12)
            .withStrictRange()
            .and()
            .withDayOfWeek()
            .withValidRange(0, 7)
            .withMondayDoWValue(1)
            .withIntMapping(7, 0)
            .withStrictRange()
            .and()
            .instance());
  }
}
