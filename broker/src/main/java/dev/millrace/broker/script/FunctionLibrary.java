package dev.millrace.broker.script;

import java.util.List;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** The functions that one {@code FUNCTION LOAD} registered. */
record FunctionLibrary(String name, List<Member> functions) {
  /** Redis says this of functions' names too. */
  static final String INVALID_NAME =
      "ERR Library names can only contain letters, numbers, or underscores(_) and must be at least"
          + " one character long";

  private static final Pattern NAME = Pattern.compile("\\w+");

  record Member(Script script, @Nullable String description) {}

  static boolean isValidName(String name) {
    return NAME.matcher(name).matches();
  }
}
