package dev.millrace.broker.internal.handler.admin;

import dev.millrace.broker.internal.command.Argument;
import dev.millrace.broker.internal.command.CommandSpec;
import dev.millrace.broker.internal.reply.ReplySink;
import java.util.ArrayList;
import java.util.List;

/** Commands as {@code COMMAND DOCS} describes them. redis-cli builds its hints and help from it. */
final class CommandDocs {
  private final ReplySink reply;
  private final CommandSpec spec;
  private int keysSeen;

  private CommandDocs(ReplySink reply, CommandSpec spec) {
    this.reply = reply;
    this.spec = spec;
  }

  static void write(ReplySink reply, List<CommandSpec> specs) {
    reply.map(specs.size());
    specs.forEach(spec -> new CommandDocs(reply, spec).writeCommand());
  }

  private void writeCommand() {
    List<Argument> arguments = Argument.parse(spec.syntax());
    reply.bulk(spec.name());
    reply.map(2 + one(!arguments.isEmpty()) + one(!spec.subcommands().isEmpty()));
    Names.writeField(reply, "summary", spec.summary());
    Names.writeField(reply, "group", spec.group().label());
    writeArguments(arguments);
    if (!spec.subcommands().isEmpty()) {
      reply.bulk("subcommands");
      write(reply, spec.subcommands());
    }
  }

  private void writeArguments(List<Argument> arguments) {
    if (!arguments.isEmpty()) {
      reply.bulk("arguments");
      reply.array(arguments.size());
      arguments.forEach(this::writeArgument);
    }
  }

  private void writeArgument(Argument argument) {
    List<String> flags = flagsOf(argument);
    String token = argument.token();
    boolean isKey = argument.type().equals("key") && !spec.keys().isEmpty();
    reply.map(3 + one(isKey) + one(token != null) + one(!flags.isEmpty()));
    Names.writeField(reply, "name", argument.name());
    Names.writeField(reply, "type", argument.type());
    if (argument.parts().isEmpty()) {
      Names.writeField(reply, "display_text", argument.name());
    }
    if (isKey) {
      Names.writeField(reply, "key_spec_index", Math.min(keysSeen++, spec.keys().size() - 1));
    }
    if (token != null) {
      Names.writeField(reply, "token", token);
    }
    if (!flags.isEmpty()) {
      reply.bulk("flags");
      Names.writeSet(reply, flags);
    }
    writeArguments(argument.parts());
  }

  private static List<String> flagsOf(Argument argument) {
    List<String> flags = new ArrayList<>();
    if (argument.optional()) {
      flags.add("optional");
    }
    if (argument.repeats()) {
      flags.add("multiple");
    }
    if (argument.repeatsToken()) {
      flags.add("multiple_token");
    }
    return flags;
  }

  private static int one(boolean present) {
    return present ? 1 : 0;
  }
}
