package dev.millrace.server.main;

import dev.millrace.broker.internal.config.Version;
import dev.millrace.server.config.CommandLine;
import dev.millrace.server.config.ConfigException;
import java.nio.file.InvalidPathException;
import java.util.List;

/** Starts the standalone server. */
public final class Main {
  private static final String USAGE =
      """
      Usage: millrace-server [redis.conf] [-] [--directive VALUE...]
             millrace-server --check-data DIR [--salvage-to NEW_DIR]
             millrace-server --help | --version

      Any directive of redis.conf may be a flag, and flags override the file.
      A dash reads directives from standard input.

        --port 6379                 0 picks a free port, or none beside TLS or a socket
        --bind 127.0.0.1 -::1       the addresses to listen on
        --dir ./millrace-data       where the data is kept
        --appendfsync always        or everysec, or no
        --appendonly no --save ""   keep the data in memory only
        --requirepass-file FILE     holds the password that clients must give
        --dashboard-port 8080       serve the dashboard, /metrics and /health

      docs/configuration.md lists them all.
      """;

  private Main() {}

  public static void main(String[] args) {
    switch (args.length == 0 ? "" : args[0]) {
      case "--help", "-h" -> System.out.print(USAGE);
      case "--version", "-v" ->
          System.out.println(
              "Millrace server v=" + Version.MILLRACE + " redis_version=" + Version.REDIS);
      case "--check-data" -> System.exit(CheckCommand.run(List.of(args)).code);
      default -> System.exit(serve(List.of(args)).code);
    }
  }

  private static Exit serve(List<String> arguments) {
    try {
      return new ServerProcess(CommandLine.parse(arguments, System.in)).run();
    } catch (ConfigException | InvalidPathException e) {
      return Exit.BAD_CONFIGURATION.because(e.getMessage());
    }
  }
}
