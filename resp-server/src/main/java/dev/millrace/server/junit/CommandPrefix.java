package dev.millrace.server.junit;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.broker.internal.bytes.Bytes;
import dev.millrace.broker.internal.command.CommandSpec;
import dev.millrace.broker.internal.command.CommandTable;
import java.util.Arrays;
import java.util.stream.Stream;

/** The first words of a command. */
final class CommandPrefix {
  static final CommandPrefix ANY = new CommandPrefix(new byte[0][], 0);

  private final byte[][] words;

  /** How many of the words are names, whose letter case does not count. */
  private final int names;

  private CommandPrefix(byte[][] words, int names) {
    this.words = words;
    this.names = names;
  }

  /** The engine is held. A misspelt command would silently match nothing, so it is refused. */
  static CommandPrefix of(CommandTable table, String command, String[] firstArguments) {
    byte[][] words =
        Stream.concat(Stream.of(command.split(" ", -1)), Stream.of(firstArguments))
            .map(word -> word.getBytes(UTF_8))
            .toArray(byte[][]::new);
    CommandSpec spec = table.resolve(words);
    if (spec == null) {
      throw new IllegalArgumentException("unknown command: " + new ReceivedCommand(words));
    }
    return new CommandPrefix(words, spec.isSubcommand() ? 2 : 1);
  }

  boolean matches(byte[][] args) {
    boolean matches = args.length >= words.length;
    for (int i = 0; matches && i < words.length; i++) {
      matches =
          i < names
              ? Bytes.text(words[i]).equalsIgnoreCase(Bytes.text(args[i]))
              : Arrays.equals(words[i], args[i]);
    }
    return matches;
  }
}
