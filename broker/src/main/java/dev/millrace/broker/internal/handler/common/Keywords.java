package dev.millrace.broker.internal.handler.common;

import dev.millrace.broker.internal.bytes.Bytes;

/** Looks for a keyword among arguments that have not been parsed yet. */
public final class Keywords {
  private Keywords() {}

  /** Whether any argument from {@code first} on spells the keyword, even as an option's value. */
  public static boolean isAmong(byte[][] args, int first, String upperCaseKeyword) {
    for (int position = first; position < args.length; position++) {
      if (Bytes.spell(args[position], upperCaseKeyword)) {
        return true;
      }
    }
    return false;
  }
}
