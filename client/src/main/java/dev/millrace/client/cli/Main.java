package dev.millrace.client.cli;

import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.util.Map;
import java.util.concurrent.CompletableFuture;

/** Runs {@code millrace-jobs} as a process. */
public final class Main {
  /** Libraries stay quiet, and skip set-up that would slow the start. */
  private static final Map<String, String> PROPERTIES =
      Map.of(
          "org.slf4j.simpleLogger.defaultLogLevel", "off",
          "org.slf4j.simpleLogger.log.dev.millrace", "info",
          "org.slf4j.simpleLogger.log.dev.millrace.client.transport.NetworkTransport", "off",
          "org.slf4j.simpleLogger.showThreadName", "false",
          "org.slf4j.simpleLogger.showLogName", "false",
          "io.lettuce.core.jfr", "false",
          "io.netty.jfr.enabled", "false",
          "picocli.disable.closures", "true",
          "picocli.converters.excludes", "java.sql.*,java.time.*");

  private Main() {}

  public static void main(String[] args) {
    configureLibraries();
    CompletableFuture<Exit> exit = new CompletableFuture<>();
    // System.out would hide a closed pipe.
    Console console = new Console(System.in, new FileOutputStream(FileDescriptor.out), System.err);
    try {
      exit.complete(
          new JobsCommand(console, System.getenv(), stop -> onSignal(stop, exit)).execute(args));
    } finally {
      exit.complete(Exit.BROKEN);
    }
    System.exit(exit.join().code);
  }

  static void configureLibraries() {
    PROPERTIES.forEach(System.getProperties()::putIfAbsent);
  }

  /** The process then ends with the command's own code, and not with the signal's. */
  private static void onSignal(Runnable stop, CompletableFuture<Exit> exit) {
    Runnable hook =
        () -> {
          stop.run();
          Runtime.getRuntime().halt(exit.join().code);
        };
    Runtime.getRuntime().addShutdownHook(new Thread(hook, "millrace-shutdown"));
  }
}
