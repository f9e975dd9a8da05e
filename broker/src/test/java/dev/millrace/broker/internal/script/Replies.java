package dev.millrace.broker.internal.script;

import dev.millrace.broker.BrokerException;
import dev.millrace.broker.Commands;

/** Runs commands whose arguments hold spaces. */
final class Replies {
  private Replies() {}

  /** The reply as text, or an error's line after a minus sign, with any digest shortened. */
  static String of(Commands commands, String command, Object... arguments) {
    try {
      return commands.call(command, arguments).toString();
    } catch (BrokerException e) {
      return "-" + e.getMessage().replaceAll("[0-9a-f]{40}", "SHA");
    }
  }
}
