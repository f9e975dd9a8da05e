package dev.millrace.broker.internal.handler.admin;

import static dev.millrace.broker.internal.command.Flag.LOADING;
import static dev.millrace.broker.internal.command.Flag.STALE;

import dev.millrace.broker.internal.bytes.Bytes;
import dev.millrace.broker.internal.command.Call;
import dev.millrace.broker.internal.command.Category;
import dev.millrace.broker.internal.command.CommandSpec;
import dev.millrace.broker.internal.command.CommandTable;
import dev.millrace.broker.internal.command.Declaration;
import dev.millrace.broker.internal.command.Flag;
import dev.millrace.broker.internal.command.Group;
import dev.millrace.broker.internal.command.KeySpec;
import dev.millrace.broker.internal.command.KeyUse;
import dev.millrace.broker.internal.engine.Engine;
import dev.millrace.broker.internal.reply.ErrorReply;
import dev.millrace.broker.internal.reply.ReplySink;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** {@code COMMAND}: the command table, for clients. */
final class CommandCommands {
  private final CommandTable table;

  private CommandCommands(CommandTable table) {
    this.table = table;
  }

  static void install(Engine engine) {
    CommandCommands commands = new CommandCommands(engine.commands());
    Declaration command =
        engine
            .commands()
            .family(Group.SERVER)
            .add("COMMAND", -1, commands::info)
            .summary("Describes every command.");
    List.of(
            command,
            command
                .subcommand("COUNT", 2, call -> call.reply().integer(commands.topLevel().size()))
                .summary("Counts the commands."),
            command
                .subcommand("LIST", -2, commands::list)
                .syntax("[FILTERBY (MODULE module-name|ACLCAT category|PATTERN pattern)]")
                .summary("Names the commands and subcommands."),
            command
                .subcommand("INFO", -2, commands::info)
                .syntax("[command-name...]")
                .summary("Gives the arity, flags and key positions of commands."),
            command
                .subcommand("DOCS", -2, commands::docs)
                .syntax("[command-name...]")
                .summary("Gives the summary and arguments of commands."),
            command
                .subcommand("GETKEYS", -3, call -> commands.keys(call, false))
                .syntax("command [arg...]")
                .summary("Picks the keys out of a command."),
            command
                .subcommand("GETKEYSANDFLAGS", -3, call -> commands.keys(call, true))
                .syntax("command [arg...]")
                .summary("Picks the keys out of a command, and says how each is used."))
        .forEach(declaration -> declaration.flags(LOADING, STALE).categories(Category.CONNECTION));
  }

  /** The command with a name such as {@code GET} or {@code config|get}. */
  static @Nullable CommandSpec named(CommandTable table, byte[] name) {
    byte[][] words =
        Arrays.stream(Bytes.text(name).split("\\|", 2)).map(Bytes::of).toArray(byte[][]::new);
    CommandSpec spec = table.resolve(words);
    return spec != null && spec.isSubcommand() == (words.length == 2) ? spec : null;
  }

  private List<CommandSpec> topLevel() {
    return table.enabled().stream().filter(spec -> !spec.isSubcommand()).toList();
  }

  private void info(Call call) {
    if (call.count() <= 2) {
      List<CommandSpec> all = topLevel();
      call.reply().array(all.size());
      all.forEach(spec -> CommandInfo.write(call.reply(), spec));
      return;
    }
    call.reply().array(call.count() - 2);
    for (byte[] name : call.argsFrom(2)) {
      CommandSpec spec = named(table, name);
      if (spec == null) {
        call.reply().nullBulk();
      } else {
        CommandInfo.write(call.reply(), spec);
      }
    }
  }

  private void docs(Call call) {
    CommandDocs.write(
        call.reply(),
        call.count() == 2
            ? topLevel()
            : call.argsFrom(2).stream()
                .map(name -> named(table, name))
                .filter(Objects::nonNull)
                .toList());
  }

  private void list(Call call) {
    List<CommandSpec> specs = table.enabled().stream().filter(listFilter(call)).toList();
    call.reply().array(specs.size());
    specs.forEach(spec -> call.reply().bulk(spec.name()));
  }

  private static Predicate<CommandSpec> listFilter(Call call) {
    if (call.count() == 2) {
      return spec -> true;
    }
    if (call.count() != 5 || !call.is(2, "FILTERBY")) {
      throw ErrorReply.syntax();
    }
    Predicate<String> matches = Names.matching(call.arg(4));
    return switch (Names.lowerCase(call.arg(3))) {
      case "module" -> spec -> false;
      case "aclcat" ->
          spec -> spec.categories().stream().anyMatch(category -> call.is(4, category.name()));
      case "pattern" -> spec -> matches.test(spec.name());
      default -> throw ErrorReply.syntax();
    };
  }

  @SuppressWarnings("ArrayRecordComponent") // It is never compared.
  private record Key(byte[] name, KeyUse use) {}

  private void keys(Call call, boolean withUses) {
    List<Key> keys = keysOf(call.argsFrom(2).toArray(byte[][]::new));
    ReplySink reply = call.reply();
    reply.array(keys.size());
    for (Key key : keys) {
      if (withUses) {
        reply.array(2);
        reply.bulk(key.name);
        Names.writeSet(reply, key.use.words());
      } else {
        reply.bulk(key.name);
      }
    }
  }

  private List<Key> keysOf(byte[][] args) {
    CommandSpec spec = table.resolve(args);
    if (spec == null) {
      throw new ErrorReply("ERR Invalid command specified");
    }
    if (spec.keys().stream().allMatch(keySpec -> keySpec.use() == KeyUse.NOT_A_KEY)) {
      throw new ErrorReply("ERR The command has no key arguments");
    }
    if (!spec.accepts(args.length)) {
      throw new ErrorReply("ERR Invalid number of arguments specified for command");
    }
    List<Key> keys = new ArrayList<>();
    boolean fits = true;
    for (KeySpec keySpec : spec.keys()) {
      KeyUse use = spec.useOf(keySpec, args);
      fits &= keySpec.locate(args, position -> keys.add(new Key(args[position], use)));
    }
    if ((!fits || keys.isEmpty()) && !spec.has(Flag.NO_MANDATORY_KEYS)) {
      throw new ErrorReply("ERR Invalid arguments specified for command");
    }
    return keys;
  }
}
