package dev.millrace.broker.internal.cron;

import dev.millrace.broker.internal.bytes.Bytes;
import dev.millrace.broker.internal.reply.ErrorReply;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** The local times that a cron expression matches. It knows no time zone. */
final class CronExpression {
  private static final int MAX_LENGTH = 1024;
  private static final Pattern SPACES = Pattern.compile("\\s+");

  /** The rarest date is a fifth weekday in February, which can be 40 years after the last. */
  private static final int MAX_GAP_YEARS = 40;

  /** What {@link #next} gives when a mask has no more values. */
  private static final int NONE = Long.SIZE;

  // Each of these is a mask, in which bit n stands for the value n.
  private final long seconds;
  private final long minutes;
  private final long hours;
  private final long months;
  private final CronDays days;

  /** Throws {@link ErrorReply} for a bad expression. */
  CronExpression(String expression, byte[] seed) {
    List<String> fields = fieldsOf(expression);
    seconds = CronField.SECOND.parseList(fields.get(0), seed);
    minutes = CronField.MINUTE.parseList(fields.get(1), seed);
    hours = CronField.HOUR.parseList(fields.get(2), seed);
    months = CronField.MONTH.parseList(fields.get(4), seed);
    days = new CronDays(fields.get(3), fields.get(5), seed);
  }

  /** The six fields, in upper case. */
  static List<String> fieldsOf(String expression) {
    if (expression.length() > MAX_LENGTH) {
      throw new ErrorReply("ERR a cron expression has at most " + MAX_LENGTH + " characters");
    }
    String text = expression.strip();
    text = text.startsWith("@") ? expand(text) : text.toUpperCase(Locale.ROOT);
    List<String> fields = new ArrayList<>(List.of(SPACES.split(text, -1)));
    if (fields.size() == 5) {
      fields.add(0, "0");
    } else if (fields.size() != 6) {
      throw new ErrorReply("ERR a cron expression has five fields, or six with seconds first");
    }
    return fields;
  }

  boolean matchesEveryHour() {
    return Long.bitCount(hours) == 24;
  }

  /** The first match in a later second than this one, if there will ever be one. */
  @Nullable LocalDateTime after(LocalDateTime local) {
    LocalDateTime earliest = local.plusSeconds(1);
    LocalDate date = dateFrom(earliest.toLocalDate());
    if (earliest.toLocalDate().equals(date)) {
      LocalTime time = timeFrom(earliest.toLocalTime());
      if (time != null) {
        return earliest.with(time);
      }
      date = dateFrom(earliest.toLocalDate().plusDays(1));
    }
    return date == null ? null : date.atTime(next(hours, 0), next(minutes, 0), next(seconds, 0));
  }

  private @Nullable LocalDate dateFrom(LocalDate earliest) {
    int fromDay = earliest.getDayOfMonth();
    for (LocalDate first = earliest.withDayOfMonth(1);
        first.getYear() <= earliest.getYear() + MAX_GAP_YEARS;
        first = first.plusMonths(1)) {
      int month = first.getMonthValue();
      int day = next(months, month) == month ? next(days.inMonthOf(first), fromDay) : NONE;
      if (day != NONE) {
        return first.withDayOfMonth(day);
      }
      fromDay = 1;
    }
    return null;
  }

  private @Nullable LocalTime timeFrom(LocalTime earliest) {
    int hour = earliest.getHour();
    int minute = earliest.getMinute();
    if (next(hours, hour) == hour) {
      if (next(minutes, minute) == minute && next(seconds, earliest.getSecond()) != NONE) {
        return LocalTime.of(hour, minute, next(seconds, earliest.getSecond()));
      }
      if (next(minutes, minute + 1) != NONE) {
        return LocalTime.of(hour, next(minutes, minute + 1), next(seconds, 0));
      }
    }
    int laterHour = next(hours, hour + 1);
    return laterHour == NONE ? null : LocalTime.of(laterHour, next(minutes, 0), next(seconds, 0));
  }

  /** The least value in the mask from this one on. */
  private static int next(long mask, int from) {
    return Long.numberOfTrailingZeros(mask & (-1L << from));
  }

  private static String expand(String macro) {
    return switch (macro.toLowerCase(Locale.ROOT)) {
      case "@yearly", "@annually" -> "0 0 1 1 *";
      case "@monthly" -> "0 0 1 * *";
      case "@weekly" -> "0 0 * * 0";
      case "@weekdays" -> "0 0 * * 1-5";
      case "@weekends" -> "0 0 * * 0,6";
      case "@daily", "@midnight" -> "0 0 * * *";
      case "@hourly" -> "0 * * * *";
      case "@minutely" -> "* * * * *";
      case "@secondly" -> "* * * * * *";
      default ->
          throw new ErrorReply(
              "ERR invalid cron expression: unknown macro '"
                  + Bytes.excerpt(Bytes.of(macro), 32)
                  + "'");
    };
  }
}
