package dev.millrace.client.cli;

import java.time.Duration;
import java.time.Instant;
import java.util.Arrays;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Reads options' values. A bad one gets an {@link IllegalArgumentException} that says why. */
final class OptionValues {
  private static final Pattern DURATION_PART = Pattern.compile("(\\d{1,12})(ms|s|m|h|d)");
  private static final Duration MAX_DURATION = Duration.ofDays(36_500);
  private static final Instant MAX_TIME = Instant.parse("9999-12-31T23:59:59Z");

  private OptionValues() {}

  static Duration duration(String text) {
    Matcher part = DURATION_PART.matcher(text);
    Duration total = Duration.ZERO;
    do {
      if (!part.lookingAt()) {
        throw bad(text, "a duration such as 500ms, 90s, 1h30m or 2d");
      }
      long count = Long.parseLong(part.group(1));
      total =
          switch (part.group(2)) {
            case "ms" -> total.plusMillis(count);
            case "s" -> total.plusSeconds(count);
            case "m" -> total.plusMinutes(count);
            case "h" -> total.plusHours(count);
            default -> total.plusDays(count);
          };
      if (total.compareTo(MAX_DURATION) > 0) {
        throw bad(text, "a duration of at most " + MAX_DURATION.toDays() + "d");
      }
      part.region(part.end(), text.length());
    } while (part.regionStart() < text.length());
    return total;
  }

  static Duration positiveDuration(String text) {
    Duration duration = duration(text);
    if (duration.isZero()) {
      throw bad(text, "a duration above zero");
    }
    return duration;
  }

  static Instant time(String text) {
    Instant time =
        Times.parse(text)
            .orElseThrow(() -> bad(text, "a time with an offset, such as 2030-01-31T09:00+01:00"));
    if (time.isBefore(Instant.EPOCH) || time.isAfter(MAX_TIME)) {
      throw bad(text, "a time in the years 1970 to 9999");
    }
    return time;
  }

  static int integer(String text, int least, int most) {
    if (!text.matches("-?\\d{1,18}")
        || Long.parseLong(text) < least
        || Long.parseLong(text) > most) {
      throw bad(text, "a whole number from " + least + " to " + most);
    }
    return Integer.parseInt(text);
  }

  /** The constant that prints as this text, in any letter case. */
  static <E> E oneOf(E[] constants, String text) {
    return Arrays.stream(constants)
        .filter(constant -> constant.toString().equals(text.toLowerCase(Locale.ROOT)))
        .findFirst()
        .orElseThrow(() -> bad(text, "one of " + Arrays.toString(constants)));
  }

  private static IllegalArgumentException bad(String text, String wanted) {
    return new IllegalArgumentException("'" + Text.clip(text) + "' is not " + wanted);
  }
}
