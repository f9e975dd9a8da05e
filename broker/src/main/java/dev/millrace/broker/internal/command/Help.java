package dev.millrace.broker.internal.command;

import java.util.List;
import java.util.Locale;

/** The {@code HELP} subcommand that every container has. */
final class Help {
  private Help() {}

  static void write(Call call, String container, List<CommandSpec> subcommands) {
    call.reply().array(1 + subcommands.size() * 2);
    call.reply().simple(container.toUpperCase(Locale.ROOT) + " <subcommand> [<arg> ...]. One of:");
    for (CommandSpec subcommand : subcommands) {
      String name = subcommand.name().substring(container.length() + 1).toUpperCase(Locale.ROOT);
      call.reply().simple((name + " " + subcommand.displaySyntax()).strip());
      call.reply().simple("    " + subcommand.summary());
    }
  }
}
