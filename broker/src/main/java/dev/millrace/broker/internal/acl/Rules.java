package dev.millrace.broker.internal.acl;

import dev.millrace.broker.internal.bytes.Bytes;
import dev.millrace.broker.internal.reply.ErrorReply;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/** Applies lists of rules, and words their errors so that no password shows. */
final class Rules {
  private static final String REDACTED = "(redacted)";
  private static final int MAX_SHOWN_BYTES = 256;

  private Rules() {}

  /** As in an ACL file, where quotes mean nothing. */
  static List<String> words(String text) {
    return Arrays.stream(text.split("[ \t]+")).filter(word -> !word.isEmpty()).toList();
  }

  /** Applies the arguments of {@code ACL SETUSER}. */
  static void applyArguments(User user, List<String> words) {
    for (String rule : joinSelectors(words)) {
      if (isUnclosed(rule)) {
        throw new ErrorReply(
            "ERR Unmatched parenthesis in acl selector starting at '"
                + shown(words(rule).get(0))
                + "'.");
      }
      try {
        user.apply(rule);
      } catch (RuleException e) {
        throw new ErrorReply(
            "ERR Error in ACL SETUSER modifier '" + shown(rule) + "': " + e.getMessage());
      }
    }
  }

  /**
   * Applies the words of a line. Any word could be a mistyped password, so an error gives its
   * position and not its text, unless it names a command.
   */
  static void applyLine(User user, List<String> words) {
    List<String> rules = joinSelectors(words);
    for (int index = 0; index < rules.size(); index++) {
      String rule = rules.get(index);
      RuleException.require(!isUnclosed(rule), "Unmatched parenthesis in selector definition");
      try {
        user.apply(rule);
      } catch (RuleException e) {
        boolean namesCommand = rule.startsWith("+") || rule.startsWith("-");
        String which = namesCommand ? "'" + shown(rule) + "'" : "number " + (index + 1);
        throw new RuleException("Error in applying operation " + which + ": " + e.getMessage());
      }
    }
  }

  /** Makes one rule of the words from an opening parenthesis to a closing one, or to the end. */
  private static List<String> joinSelectors(List<String> words) {
    List<String> rules = new ArrayList<>();
    int start = 0;
    for (int index = 0; index < words.size(); index++) {
      if (!words.get(start).startsWith("(")
          || words.get(index).endsWith(")")
          || index == words.size() - 1) {
        rules.add(String.join(" ", words.subList(start, index + 1)));
        start = index + 1;
      }
    }
    return rules;
  }

  private static boolean isUnclosed(String rule) {
    return rule.startsWith("(") && !rule.endsWith(")");
  }

  private static String shown(String rule) {
    boolean secret = rule.chars().anyMatch(letter -> "><#!".indexOf(letter) >= 0);
    return secret ? REDACTED : Bytes.excerpt(Bytes.of(rule), MAX_SHOWN_BYTES);
  }
}
