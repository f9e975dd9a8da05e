package dev.millrace.broker.internal.config;

import dev.millrace.broker.internal.bytes.Bytes;
import dev.millrace.broker.internal.bytes.Longs;
import java.math.BigInteger;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * How a value is written. A reader gets the text and the value so far, if there is one. It throws
 * {@link IllegalArgumentException} with Redis's words for bad text.
 *
 * @param takesList whether the text may be several words
 */
record Syntax<T>(
    BiFunction<String, @Nullable T, T> reader, Function<T, String> writer, boolean takesList) {
  static final Syntax<String> TEXT = of(text -> text, text -> text);
  static final Syntax<String> WORDS = list(text -> text, text -> text);
  static final Syntax<Boolean> YES_OR_NO = of(Syntax::yesOrNo, value -> value ? "yes" : "no");
  static final Syntax<Long> COUNT = integer(0, Integer.MAX_VALUE);
  static final Syntax<Long> LARGE_COUNT = integer(0, Long.MAX_VALUE);
  static final Syntax<Long> BYTES = bytes(0);

  private static final Pattern SIZE = Pattern.compile("(\\d{1,30})([kmg]?b?)");
  private static final Map<String, Long> UNITS =
      Map.of(
          "",
          1L,
          "b",
          1L,
          "k",
          1000L,
          "kb",
          1L << 10,
          "m",
          1_000_000L,
          "mb",
          1L << 20,
          "g",
          1_000_000_000L,
          "gb",
          1L << 30);

  static <T> Syntax<T> of(Function<String, T> reader, Function<T, String> writer) {
    return new Syntax<>((text, previous) -> reader.apply(text), writer, false);
  }

  static <T> Syntax<T> list(Function<String, T> reader, Function<T, String> writer) {
    return new Syntax<>((text, previous) -> reader.apply(text), writer, true);
  }

  static Syntax<Long> integer(long min, long max) {
    return of(text -> within(parseInteger(text), min, max), Object::toString);
  }

  static Syntax<Long> bytes(long min) {
    return of(text -> within(parseBytes(text), min, Long.MAX_VALUE), Object::toString);
  }

  static Syntax<String> oneOf(String... choices) {
    return of(
        text -> {
          String choice = text.toLowerCase(Locale.ROOT);
          require(
              List.of(choices).contains(choice),
              "argument(s) must be one of the following: " + String.join(", ", choices));
          return choice;
        },
        choice -> choice);
  }

  static long parseInteger(String text) {
    require(Longs.isValid(Bytes.of(text)), "argument couldn't be parsed into an integer");
    return Long.parseLong(text);
  }

  /** A size such as {@code 32mb}, or -1 if it does not fit a long. */
  static long parseBytes(String text) {
    Matcher size = SIZE.matcher(text.toLowerCase(Locale.ROOT));
    require(size.matches(), "argument must be a memory value");
    BigInteger unit = BigInteger.valueOf(UNITS.getOrDefault(size.group(2), 1L));
    BigInteger bytes = new BigInteger(size.group(1)).multiply(unit);
    return bytes.bitLength() < Long.SIZE ? bytes.longValue() : -1;
  }

  static List<String> words(String text) {
    return text.isBlank() ? List.of() : List.of(text.strip().split(" +"));
  }

  static void require(boolean condition, String complaint) {
    if (!condition) {
      throw new IllegalArgumentException(complaint);
    }
  }

  private static long within(long value, long min, long max) {
    require(
        value >= min && value <= max,
        "argument must be between " + min + " and " + max + " inclusive");
    return value;
  }

  private static boolean yesOrNo(String text) {
    boolean yes = text.equalsIgnoreCase("yes");
    require(yes || text.equalsIgnoreCase("no"), "argument must be 'yes' or 'no'");
    return yes;
  }
}
