package dev.millrace.broker.internal.cron;

import static dev.millrace.broker.internal.cron.CronField.DAY;
import static dev.millrace.broker.internal.cron.CronField.WEEKDAY;

import java.time.LocalDate;
import java.util.Set;

/** The days of a month that the day and weekday fields of a cron expression select together. */
final class CronDays {
  private static final Set<String> UNRESTRICTED = Set.of("*", "?", "*/1", "?/1");
  private static final int WEEK = 7;
  private static final int MAX_WEEKS = 5;
  private static final int MAX_DAYS = 31;

  // Each of these is a mask, in which bit n stands for the value n.
  private long days;
  private long daysBeforeLast;
  private long lastWeekdays;
  private final long[] weekdaysByWeek = new long[MAX_WEEKS];

  /** A date must match a field that is restricted, or either one if both are. */
  CronDays(String dayField, String weekdayField, byte[] seed) {
    boolean byWeekday = !UNRESTRICTED.contains(weekdayField);
    if (byWeekday) {
      for (String item : weekdayField.split(",", -1)) {
        addWeekdays(item, seed);
      }
    }
    if (!byWeekday || !UNRESTRICTED.contains(dayField)) {
      for (String item : dayField.split(",", -1)) {
        addDays(item, seed);
      }
    }
  }

  /** The mask of the matching days in the month that begins on this date. */
  long inMonthOf(LocalDate first) {
    int length = first.lengthOfMonth();
    int firstWeekday = first.getDayOfWeek().getValue();
    long mask = 0;
    for (int day = 1; day <= length; day++) {
      long weekdays = weekdaysByWeek[(day - 1) / WEEK] | (day + WEEK > length ? lastWeekdays : 0);
      if (has(days, day)
          || has(daysBeforeLast, length - day)
          || has(weekdays, (firstWeekday + day - 1) % WEEK)) {
        mask |= 1L << day;
      }
    }
    return mask;
  }

  private void addDays(String item, byte[] seed) {
    if (item.equals("L")) {
      daysBeforeLast |= 1;
    } else if (item.startsWith("L-")) {
      int distance = CronField.number(item.substring(2));
      if (distance < 0 || distance > MAX_DAYS) {
        throw DAY.invalid(item, "must have a number of days up to " + MAX_DAYS + " after L-");
      }
      daysBeforeLast |= 1L << distance;
    } else {
      days |= DAY.parseItem(item, seed);
    }
  }

  private void addWeekdays(String item, byte[] seed) {
    int mark = item.indexOf('#');
    if (mark >= 0) {
      int week = CronField.number(item.substring(mark + 1));
      if (week < 1 || week > MAX_WEEKS) {
        throw WEEKDAY.invalid(item, "must have a number from 1 to " + MAX_WEEKS + " after #");
      }
      weekdaysByWeek[week - 1] |= weekdaysBefore(mark, item, seed);
    } else if (item.endsWith("L")) {
      lastWeekdays |= weekdaysBefore(item.length() - 1, item, seed);
    } else {
      long weekdays = weekdays(item, seed);
      for (int week = 0; week < MAX_WEEKS; week++) {
        weekdaysByWeek[week] |= weekdays;
      }
    }
  }

  /** In {@code 1-5L}, the mark might be meant for the whole range or for its end. */
  private static long weekdaysBefore(int mark, String item, byte[] seed) {
    boolean isRange = item.contains("-") && !item.startsWith("H(");
    if (mark == 0 || isRange || item.contains("/")) {
      throw WEEKDAY.invalid(item, "must have one weekday before " + item.charAt(mark));
    }
    return weekdays(item.substring(0, mark), seed);
  }

  /** Sunday is both 0 and 7. */
  private static long weekdays(String item, byte[] seed) {
    long mask = WEEKDAY.parseItem(item, seed);
    return mask | mask >>> WEEK;
  }

  private static boolean has(long mask, int value) {
    return (mask >>> value & 1) != 0;
  }
}
