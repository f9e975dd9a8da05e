package dev.millrace.broker.internal.cron;

import dev.millrace.broker.internal.bytes.Bytes;
import dev.millrace.broker.internal.reply.ErrorReply;
import java.time.DateTimeException;
import java.time.ZoneId;
import java.util.Locale;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The names of time zones. */
public final class Zones {
  /** The IANA database has these, and Java leaves them out. */
  private static final Map<String, String> ALIASES =
      Map.of("EST", "-05:00", "MST", "-07:00", "HST", "-10:00", "ROC", "Asia/Taipei");

  private static final int MAX_LENGTH = 64;

  private Zones() {}

  /**
   * The name as Java spells it, so that a tick finds its zone without a search. Throws {@link
   * ErrorReply} if this JVM knows no such zone in any letter case.
   */
  public static String spell(String name) {
    if (find(name) != null) {
      return name;
    }
    String spelling =
        ZoneId.getAvailableZoneIds().stream()
            .filter(name::equalsIgnoreCase)
            .findAny()
            .orElseGet(() -> spellAliasOrOffset(name.toUpperCase(Locale.ROOT)));
    if (find(spelling) == null) {
      throw unknown(name);
    }
    return spelling;
  }

  /** The zone of a name that {@link #spell} gave, perhaps on another JVM. */
  static ZoneId of(String name) {
    ZoneId zone = find(name);
    if (zone == null) {
      throw unknown(name);
    }
    return zone;
  }

  /** Java wants two digits for the hours of an offset such as {@code UTC+5:30}. */
  private static String spellAliasOrOffset(String name) {
    return ALIASES.getOrDefault(name, name.replaceFirst("([+-])(\\d:)", "$10$2"));
  }

  private static @Nullable ZoneId find(String name) {
    try {
      return name.length() > MAX_LENGTH ? null : ZoneId.of(name);
    } catch (DateTimeException e) {
      return null;
    }
  }

  private static ErrorReply unknown(String name) {
    return new ErrorReply(
        "ERR unknown time zone '" + Bytes.excerpt(Bytes.of(name), MAX_LENGTH) + "'");
  }
}
