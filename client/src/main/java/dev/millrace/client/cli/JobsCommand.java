package dev.millrace.client.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import dev.millrace.client.JobClient;
import dev.millrace.client.JobEvent;
import dev.millrace.client.JobQueue;
import dev.millrace.client.JobState;
import dev.millrace.client.transport.MillraceException;
import java.time.Duration;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.ITypeConverter;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.ScopeType;
import picocli.CommandLine.TypeConversionException;

/** One run of the program: the options, streams and connection that its subcommands share. */
@Command(
    name = "millrace-jobs",
    description = "Adds, inspects and works the jobs of a Millrace broker.",
    synopsisSubcommandLabel = "COMMAND",
    exitCodeListHeading = "Exit codes:%n",
    footer = "%nDurations look like 500ms, 90s, 1h30m or 2d. docs/jobs-cli.md has the details.",
    subcommands = {
      AddCommand.class,
      WorkCommand.class,
      StatusCommand.class,
      ListCommand.class,
      ShowCommand.class,
      WatchCommand.class,
      ChangeCommands.Retry.class,
      ChangeCommands.Cancel.class,
      ChangeCommands.Pause.class,
      ChangeCommands.Resume.class,
      ChangeCommands.Shard.class
    })
final class JobsCommand {
  private static final String DEFAULT_URL = "redis://127.0.0.1:6379";

  final Console console;
  final Map<String, String> environment;

  /** Takes what is to be done on Ctrl-C or SIGTERM, in place of ending at once. */
  final Consumer<Runnable> onSignal;

  @Option(names = "--json", scope = ScopeType.INHERIT, description = "Print JSON lines.")
  boolean json;

  @Option(
      names = "--url",
      paramLabel = "URL",
      scope = ScopeType.INHERIT,
      description = {
        "redis://[:password@]host[:port][,host[:port]...][/database], or rediss://.",
        "The default is $MILLRACE_URL, or else " + DEFAULT_URL + "."
      })
  @Nullable String url;

  @Option(
      names = {"-h", "--help"},
      usageHelp = true,
      scope = ScopeType.INHERIT,
      description = "Show this help.")
  boolean help;

  private @Nullable JobClient client;

  JobsCommand(Console console, Map<String, String> environment, Consumer<Runnable> onSignal) {
    this.console = console;
    this.environment = environment;
    this.onSignal = onSignal;
  }

  Exit execute(String... arguments) {
    try {
      return dispatch(arguments);
    } catch (ParameterException e) {
      String command = e.getCommandLine().getCommandSpec().qualifiedName();
      return report(Exit.BAD_INPUT, e.getMessage() + "; see " + command + " --help");
    } catch (Exit.Failure e) {
      return report(e.exit, e.getMessage());
    } catch (MillraceException e) {
      String line = String.valueOf(e.getMessage());
      return e.isUnreachable()
          ? report(Exit.UNREACHABLE, "cannot reach the broker:" + line.substring(e.code().length()))
          : report(Exit.REFUSED, "the broker refused: " + line);
    } catch (RuntimeException | OutOfMemoryError e) {
      return report(Exit.BROKEN, e.toString());
    } finally {
      if (client != null) {
        client.close();
      }
    }
  }

  /** Connects on first use, so that bad input is reported without a broker. */
  JobClient client() {
    if (client == null) {
      try {
        client =
            JobClient.connect(
                    url != null ? url : environment.getOrDefault("MILLRACE_URL", DEFAULT_URL))
                .requireConnected();
      } catch (IllegalArgumentException e) {
        throw Exit.BAD_INPUT.because(String.valueOf(e.getMessage()));
      }
    }
    return client;
  }

  JobQueue<byte[]> queue(String name) {
    return client().findQueue(name, byte[].class);
  }

  /** Prints whichever form was asked for. */
  void print(JsonNode asJson, List<String> asText) {
    console.print(json ? List.of(asJson.toString()) : asText);
  }

  private Exit dispatch(String[] arguments) {
    // The JVM puts this character where it could not decode an argument.
    if (Arrays.stream(arguments).anyMatch(argument -> argument.contains("\uFFFD"))) {
      throw Exit.BAD_INPUT.because(
          "an argument is not text in this locale; set LC_ALL=C.UTF-8, or use standard input");
    }
    List<CommandLine> commands = parser().parseArgs(arguments).asCommandLineList();
    CommandLine last = commands.get(commands.size() - 1);
    if (commands.stream().anyMatch(CommandLine::isUsageHelpRequested)) {
      console.write(last.getUsageMessage(CommandLine.Help.Ansi.OFF).getBytes(UTF_8));
      return Exit.OK;
    }
    if (last.getCommand() instanceof Subcommand subcommand) {
      return subcommand.run(this);
    }
    throw new ParameterException(last, "Missing command");
  }

  private CommandLine parser() {
    CommandLine parser =
        new CommandLine(this)
            // The broker's own ids begin with @.
            .setExpandAtFiles(false)
            .setUsageHelpWidth(100)
            .setUsageHelpLongOptionsMaxWidth(32)
            .registerConverter(Duration.class, converter(OptionValues::duration))
            .registerConverter(
                JobState.class, converter(t -> OptionValues.oneOf(JobState.values(), t)))
            .registerConverter(
                JobEvent.Type.class, converter(t -> OptionValues.oneOf(JobEvent.Type.values(), t)));
    Map<String, String> exitCodes = new LinkedHashMap<>();
    for (Exit exit : Exit.values()) {
      exitCodes.put(Integer.toString(exit.code), exit.meaning);
    }
    parser.getCommandSpec().usageMessage().exitCodeList(exitCodes);
    parser
        .getSubcommands()
        .values()
        .forEach(
            each ->
                each.getCommandSpec().usageMessage().sortOptions(false).abbreviateSynopsis(true));
    return parser;
  }

  @SuppressWarnings("UnusedException") // Only the message is shown.
  private static <T> ITypeConverter<T> converter(Function<String, T> reader) {
    return text -> {
      try {
        return reader.apply(text);
      } catch (IllegalArgumentException e) {
        throw new TypeConversionException(e.getMessage());
      }
    };
  }

  private Exit report(Exit exit, @Nullable String reason) {
    if (exit != Exit.CLOSED_PIPE) {
      console.note(String.valueOf(reason));
    }
    return exit;
  }
}
