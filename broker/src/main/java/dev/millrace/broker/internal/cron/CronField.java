package dev.millrace.broker.internal.cron;

import com.dynatrace.hash4j.hashing.Hashing;
import dev.millrace.broker.internal.bytes.Bytes;
import dev.millrace.broker.internal.reply.ErrorReply;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Reads one field of a cron expression as a mask, in which bit n stands for the value n. */
enum CronField {
  SECOND("second", 0, 59, 59),
  MINUTE("minute", 0, 59, 59),
  HOUR("hour", 0, 23, 23),
  DAY("day", 1, 31, 28),
  MONTH(
      "month", 1, 12, 12, "JAN", "FEB", "MAR", "APR", "MAY", "JUN", "JUL", "AUG", "SEP", "OCT",
      "NOV", "DEC"),
  WEEKDAY("weekday", 0, 7, 6, "SUN", "MON", "TUE", "WED", "THU", "FRI", "SAT");

  private static final Pattern ITEM =
      Pattern.compile(
          "(?:(?<all>[*?])"
              + "|(?<hashed>H)(?:\\((?<low>\\d+)-(?<high>\\d+)\\))?"
              + "|(?<from>\\w+)(?:-(?<to>\\w+))?)"
              + "(?:/(?<step>\\d+))?");

  /** Every larger number means the same, since no field has so many values. */
  private static final int MAX_NUMBER = 1000;

  private static final int EXCERPT_LENGTH = 32;

  private final String label;
  private final int min;
  private final int max;

  /** A plain {@code H} picks no day that a month may lack, and not Sunday by two numbers. */
  private final int maxHashed;

  @SuppressWarnings("ImmutableEnumChecker") // It comes from List.of.
  private final List<String> names;

  CronField(String label, int min, int max, int maxHashed, String... names) {
    this.label = label;
    this.min = min;
    this.max = max;
    this.maxHashed = maxHashed;
    this.names = List.of(names);
  }

  /** The values of a list in upper case. The seed decides what {@code H} stands for. */
  long parseList(String list, byte[] seed) {
    long mask = 0;
    for (String item : list.split(",", -1)) {
      mask |= parseItem(item, seed);
    }
    return mask;
  }

  /** The values of a star, a value, a range or an {@code H}, each with or without a step. */
  long parseItem(String item, byte[] seed) {
    Matcher parts = ITEM.matcher(item);
    if (!parts.matches()) {
      throw invalid(item, "is no value, range or step");
    }
    boolean hasStep = parts.group("step") != null;
    int step = hasStep ? number(parts.group("step")) : 1;
    if (step == 0) {
      throw invalid(item, "has a step of 0");
    }
    int from = min;
    int to = max;
    if (parts.group("from") != null) {
      from = value(parts.group("from"));
      if (parts.group("to") != null) {
        to = endOfRange(from, parts.group("to"));
      } else if (!hasStep) {
        to = from;
      }
    } else if (parts.group("low") != null) {
      from = Math.max(min, number(parts.group("low")));
      to = Math.min(max, number(parts.group("high")));
    } else if (parts.group("hashed") != null && !hasStep) {
      to = maxHashed;
    }
    if (from > to) {
      throw invalid(item, "is no ascending range from " + min + " to " + max);
    }
    if (parts.group("hashed") != null) {
      int choices = to - from + 1;
      step = hasStep ? Math.min(step, choices) : choices;
      from += Math.floorMod(hash(seed), step);
    }
    long mask = 0;
    for (int value = from; value <= to; value += step) {
      mask |= 1L << value;
    }
    return mask;
  }

  ErrorReply invalid(String item, String fault) {
    String excerpt = Bytes.excerpt(Bytes.of(item), EXCERPT_LENGTH);
    return new ErrorReply(
        "ERR invalid cron expression: '" + excerpt + "' in the " + label + " field " + fault);
  }

  /** The number that these digits spell, or -1 if they are none. */
  static int number(String digits) {
    int number = digits.isEmpty() ? -1 : 0;
    for (int i = 0; i < digits.length(); i++) {
      char digit = digits.charAt(i);
      if (digit < '0' || digit > '9') {
        return -1;
      }
      number = Math.min(MAX_NUMBER, number * 10 + digit - '0');
    }
    return number;
  }

  /** As {@link #number}, but also reads the name of a month or weekday. */
  int numberOrName(String text) {
    return names.contains(text) ? min + names.indexOf(text) : number(text);
  }

  private int endOfRange(int from, String text) {
    boolean meansLast =
        (this == DAY && text.equals("L")) || (this == WEEKDAY && text.equals("SUN") && from > 0);
    return meansLast ? max : value(text);
  }

  private int value(String text) {
    int value = numberOrName(text);
    if (value < min || value > max) {
      String orName = names.isEmpty() ? "" : " or a name such as " + names.get(1);
      throw invalid(text, "must be a number from " + min + " to " + max + orName);
    }
    return value;
  }

  /** Stored schedules tick by it, so it must never change. */
  private long hash(byte[] seed) {
    return Hashing.xxh3_64().hashStream().putBytes(seed).putBytes(Bytes.of(label)).getAsLong();
  }
}
