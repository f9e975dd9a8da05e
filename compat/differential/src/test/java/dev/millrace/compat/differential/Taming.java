package dev.millrace.compat.differential;

import static dev.millrace.compat.differential.Vocabulary.DIGEST_OF_HELLO;

import java.util.List;
import java.util.Locale;
import java.util.function.LongUnaryOperator;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * Rewrites the arguments that would make a result depend on timing, or harm a server. It sees the
 * finished command, since a mutation can move any value into any position.
 */
final class Taming {
  private static final String BRIEF_SECONDS = "0.001";
  private static final String BRIEF_MILLIS = "1";
  private static final String AN_HOUR_OR_MORE = "3600000";
  private static final long FAR_AHEAD_MILLIS = 4_102_444_800_000L;

  /** Timeouts that are endless or refused. */
  private static final List<String> HARMLESS_TIMEOUTS =
      List.of(
          "0", "-0", "-1", "-2.25", "inf", "-inf", "nan", "1e308", "1e309", "1e", " 1", "", "a");

  private Taming() {}

  /**
   * @param step the command's place in its sequence
   */
  static Command tame(Command command, int step) {
    Command tamed = command;
    for (int i = 1; i < command.size(); i++) {
      tamed = tamed.with(i, ruleFor(command, i, step).apply(command.word(i)));
    }
    return tamed;
  }

  /** Whether the command has a timeout that the test should wait out. */
  static boolean timesOutAtOnce(Command command) {
    for (int i = 1; i < command.size(); i++) {
      if (command.word(i).equals(briefTimeoutAt(command, i))) {
        return true;
      }
    }
    return false;
  }

  private static UnaryOperator<String> ruleFor(Command command, int index, int step) {
    String brief = briefTimeoutAt(command, index);
    if (brief != null) {
      return word ->
          word.equals(brief) || HARMLESS_TIMEOUTS.contains(word) ? word : AN_HOUR_OR_MORE;
    }
    String before = command.word(index - 1).toUpperCase(Locale.ROOT);
    if (before.equals("EX") || (index == 2 && command.is("expire", "setex", "hexpire"))) {
      return integers(seconds -> distant(seconds, 3_600, step));
    }
    if (before.equals("PX")
        || (index == 2 && command.is("pexpire", "psetex", "hpexpire", "restore"))) {
      return integers(millis -> distant(millis, 3_600_000, step));
    }
    if (before.matches("IDLE|CLAIM") || (index == 4 && command.is("xclaim", "xautoclaim"))) {
      return integers(millis -> distant(millis, 3_600_000, step));
    }
    if (command.is("set") && command.has("GET") && before.matches("IFD(EQ|NE)")) {
      // With a digest of the wrong length Redis replies twice: the old value, then an error.
      return word -> word.length() == DIGEST_OF_HELLO.length() ? word : DIGEST_OF_HELLO;
    }
    if (command.is("msetex") && before.matches("[EP]XAT")) {
      // Redis stores keys whose time has passed, and removes them at some later tick.
      return integers(time -> time > 0 && time < FAR_AHEAD_MILLIS ? FAR_AHEAD_MILLIS : time);
    }
    if (index == 2 && command.is("srandmember", "hrandfield", "zrandmember")) {
      return integers(count -> count < -1000 && count != Long.MIN_VALUE ? -1000 : count);
    }
    if (index == 2 && command.is("lset")) {
      // In a small list Redis cuts the index to 32 bits, and overwrites some other element.
      return integers(at -> Math.max(Integer.MIN_VALUE, Math.min(at, Integer.MAX_VALUE)));
    }
    if (command.is("setrange", "setbit", "bitfield")) {
      return integers(offset -> offset > 100_000 && offset < 1L << 32 ? 100_000 : offset);
    }
    if (command.is("scan") ? index == 1 : index == 2 && command.is("sscan", "hscan", "zscan")) {
      // Only the server that gave out a cursor knows what it means.
      return word -> word.matches("\\s*[-+]?\\d+") ? "0" : word;
    }
    if (index == 4 && command.is("xidmprecord")) {
      // Generated entries date from 1970. Millrace forgets their receipts at once, and Redis at
      // some later tick. So name no entry, and compare the errors only.
      return word -> word.matches("\\d{1,3}(-\\d)?") ? "99-99" : word;
    }
    if (before.equals("REDIRECT")) {
      // Each server chooses its own ids, so name a client that neither has.
      return integers(id -> Math.min(id, 0));
    }
    if (command.is("xadd")) {
      return word -> word.equals("*") ? (100 + step) + "-*" : word;
    }
    return word -> word;
  }

  /** The shortest timeout in the unit of this position, or null if it holds no timeout. */
  private static @Nullable String briefTimeoutAt(Command command, int index) {
    boolean last = index == command.size() - 1;
    if ((last && command.is("blpop", "brpop", "brpoplpush", "blmove", "bzpopmin", "bzpopmax"))
        || (index == 1 && command.is("blmpop", "bzmpop"))) {
      return BRIEF_SECONDS;
    }
    return command.word(index - 1).equalsIgnoreCase("BLOCK") ? BRIEF_MILLIS : null;
  }

  /**
   * Turns a time to live into whole hours, so that it never runs out. No two steps get the same
   * one, as GT and LT would then compare clock readings. Values that overflow stay.
   */
  private static long distant(long timeToLive, long unitsPerHour, int step) {
    if (timeToLive <= 0 || timeToLive > Long.MAX_VALUE / 2) {
      return timeToLive;
    }
    return (1 + step + timeToLive % 4 * ScenarioGenerator.STEPS) * unitsPerHour;
  }

  private static UnaryOperator<String> integers(LongUnaryOperator rule) {
    return word -> {
      try {
        long value = Long.parseLong(word);
        return Long.toString(value).equals(word) ? Long.toString(rule.applyAsLong(value)) : word;
      } catch (NumberFormatException notAnInteger) {
        return word;
      }
    };
  }
}
