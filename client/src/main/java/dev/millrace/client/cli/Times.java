package dev.millrace.client.cli;

import static java.time.format.DateTimeFormatter.RFC_1123_DATE_TIME;
import static java.time.format.ResolverStyle.STRICT;

import java.time.DateTimeException;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalTime;
import java.time.OffsetDateTime;
import java.time.ZoneOffset;
import java.util.Objects;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Reads a time as ISO 8601, databases, {@code date} and the common languages write it. */
final class Times {
  /** A zone's name may follow the offset, which already says all that is needed. */
  private static final Pattern YEAR_FIRST =
      Pattern.compile(
          """
          (?<year>\\d{4}) (?<dash>[-/]?) (?<month>\\d\\d) \\k<dash> (?<day>\\d\\d) (?:T|\\h+)
          (?<hour>\\d\\d|\\d(?=:)) (?<colon>:?) (?<minute>\\d\\d)
          (?: \\k<colon> (?<second>\\d\\d) (?:[.,] (?<fraction>\\d+))? )? \\h*
          (?: Z | UTC | GMT | (?:UTC|GMT)? (?<offset>[-+] \\d\\d (?: :?\\d\\d ){0,2}) )
          (?: \\[ [\\w/+:-]+ \\] | (?<=\\d) \\h (?![AP]M) [A-Z]{3,5} )?
          """,
          Pattern.COMMENTS | Pattern.CASE_INSENSITIVE);

  private Times() {}

  /** Empty if it is no time, or has no offset and so could mean several. */
  static Optional<Instant> parse(String text) {
    Matcher parts = YEAR_FIRST.matcher(text.strip());
    try {
      OffsetDateTime time =
          parts.matches()
              ? assemble(parts)
              : OffsetDateTime.parse(text.strip(), RFC_1123_DATE_TIME.withResolverStyle(STRICT));
      return Optional.of(time.toInstant());
    } catch (DateTimeException e) {
      return Optional.empty();
    }
  }

  private static OffsetDateTime assemble(Matcher parts) {
    String nanos = (group(parts, "fraction", "") + "000000000").substring(0, 9);
    return OffsetDateTime.of(
        LocalDate.of(number(parts, "year"), number(parts, "month"), number(parts, "day")),
        LocalTime.of(
            number(parts, "hour"),
            number(parts, "minute"),
            number(parts, "second"),
            Integer.parseInt(nanos)),
        ZoneOffset.of(group(parts, "offset", "Z")));
  }

  private static int number(Matcher parts, String name) {
    return Integer.parseInt(group(parts, name, "0"));
  }

  private static String group(Matcher parts, String name, String ifAbsent) {
    return Objects.requireNonNullElse(parts.group(name), ifAbsent);
  }
}
