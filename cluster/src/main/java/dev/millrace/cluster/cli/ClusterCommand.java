package dev.millrace.cluster.cli;

import static java.util.Objects.requireNonNull;

import dev.millrace.broker.internal.config.Version;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.ScopeType;

/** Runs {@code millrace-cluster}. */
@Command(
    name = "millrace-cluster",
    description = "Runs and manages a Millrace cluster.",
    version = "Millrace " + Version.MILLRACE,
    synopsisSubcommandLabel = "COMMAND",
    exitCodeListHeading = "Exit codes:%n",
    footer = "%ndocs/cluster.md has the details.",
    subcommands = {
      LocalCommand.class,
      NewKeyCommand.class,
      NodeCommand.class,
      ChangeCommand.Create.class,
      StatusCommand.class,
      OverridesCommand.class,
      ImportCommand.class,
      BackupCommand.class,
      ChangeCommand.AddNode.class,
      ChangeCommand.ReplaceNode.class,
      ChangeCommand.RemoveNode.class,
      ChangeCommand.AddShard.class,
      ChangeCommand.RemoveShard.class,
      RecoverCommand.class
    })
public final class ClusterCommand {
  private final CompletableFuture<Integer> exitCode = new CompletableFuture<>();

  @Option(
      names = {"-h", "--help"},
      usageHelp = true,
      scope = ScopeType.INHERIT,
      description = "Show this help.")
  boolean help;

  @Option(names = "--version", versionHelp = true, description = "Show the version.")
  boolean version;

  ClusterCommand() {}

  public static void main(String[] args) {
    // On two processors, each of Ratis's asynchronous steps would otherwise start a thread.
    int workers = Math.max(4, Runtime.getRuntime().availableProcessors() - 1);
    System.getProperties()
        .putIfAbsent("java.util.concurrent.ForkJoinPool.common.parallelism", "" + workers);
    ClusterCommand program = new ClusterCommand();
    try {
      program.exitCode.complete(program.commandLine().execute(args));
    } finally {
      program.exitCode.complete(Exit.FAILED.code);
    }
    System.exit(program.exitCode.join());
  }

  CommandLine commandLine() {
    CommandLine line = new CommandLine(this).setExpandAtFiles(false);
    for (String takesDirectives : List.of("local", "node")) {
      requireNonNull(line.getSubcommands().get(takesDirectives))
          .setUnmatchedOptionsArePositionalParams(true)
          .setPosixClusteredShortOptionsAllowed(false);
    }
    Map<String, String> exitCodes = new LinkedHashMap<>();
    Stream.of(Exit.values()).forEach(exit -> exitCodes.put("" + exit.code, exit.meaning));
    line.getCommandSpec().usageMessage().exitCodeList(exitCodes);
    line.registerConverter(NodeAddress.class, NodeAddress::parse);
    line.setParameterExceptionHandler(
        (failure, args) -> {
          CommandLine failed = failure.getCommandLine();
          String name = failed.getCommandSpec().qualifiedName();
          failed.getErr().println(name + ": " + failure.getMessage() + "; see --help");
          return Exit.BAD_INPUT.code;
        });
    return line.setExecutionExceptionHandler(
        (failure, failed, parsed) -> {
          Exit exit = Exit.of(failure);
          if (exit == Exit.FAILED) {
            throw failure;
          }
          failed.getErr().println("millrace-cluster: " + failure.getMessage());
          return exit.code;
        });
  }

  /** On SIGTERM or Ctrl-C the command stops, and the process ends with its own exit code. */
  void onSignal(Runnable stop) {
    Runnable hook =
        () -> {
          stop.run();
          Runtime.getRuntime().halt(exitCode.join());
        };
    Runtime.getRuntime().addShutdownHook(new Thread(hook, "millrace-shutdown"));
  }

  /** For a command that is no node. Call it before the first logger is made. */
  static void silenceLibraries() {
    System.getProperties().putIfAbsent("org.slf4j.simpleLogger.defaultLogLevel", "off");
  }
}
