package dev.millrace.server.main;

import dev.millrace.broker.Broker;
import dev.millrace.broker.internal.assembly.EngineAssembly;
import dev.millrace.broker.internal.config.Directives;
import dev.millrace.broker.internal.config.Host;
import dev.millrace.broker.internal.config.PrimaryAddress;
import dev.millrace.broker.internal.config.SettingException;
import dev.millrace.broker.internal.config.Settings;
import dev.millrace.broker.internal.config.Version;
import dev.millrace.broker.internal.engine.Engine;
import dev.millrace.broker.internal.journal.chronicle.ChronicleLoader;
import dev.millrace.broker.journal.JournalException;
import dev.millrace.server.RespServer;
import dev.millrace.server.config.CommandLine;
import dev.millrace.server.config.ConfigRewriter;
import dev.millrace.server.connection.NettyLoader;
import dev.millrace.server.dashboard.Dashboard;
import dev.millrace.server.tls.PrimaryTls;
import io.netty.util.NetUtil;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.Socket;
import java.nio.file.Path;
import java.util.Objects;
import java.util.StringJoiner;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The life of a standalone server, from its settings to its exit code. */
final class ServerProcess implements Host {
  private final @Nullable Path configFile;
  private final Settings settings;
  private final CompletableFuture<String> stopReason = new CompletableFuture<>();
  private final CompletableFuture<Exit> exit = new CompletableFuture<>();

  ServerProcess(CommandLine commandLine) {
    configFile = commandLine.configFile();
    settings = commandLine.settings();
    ProcessSetup.anchorPaths(settings);
  }

  /** Serves until a signal or {@code SHUTDOWN} comes. */
  Exit run() {
    try {
      ProcessSetup.startLogging(settings);
    } catch (IOException e) {
      return Exit.BAD_CONFIGURATION.because("cannot open the logfile: " + e);
    }
    try {
      exit.complete(serve());
    } finally {
      exit.complete(Exit.FAILED);
    }
    return exit.join();
  }

  @Override
  public Socket secure(Socket socket, PrimaryAddress primary, Settings current) throws IOException {
    return PrimaryTls.start(socket, primary, current);
  }

  @Override
  public @Nullable Path configFile() {
    return configFile;
  }

  @Override
  public void rewriteConfigFile(Settings current) throws IOException {
    ConfigRewriter.rewrite(Objects.requireNonNull(configFile), current);
  }

  @Override
  public void beginShutdown() {
    stopReason.complete("SHUTDOWN");
  }

  private Exit serve() {
    CompletableFuture<?> nettyLoaded = loadLibraries();
    try (Broker broker =
            Broker.builder()
                .customize(EngineAssembly.class, parts -> parts.settings(settings).host(this))
                .build();
        RespServer server = listen(broker, nettyLoaded);
        Dashboard dashboard = startDashboard(broker);
        IdleTrimmer unused = new IdleTrimmer(broker.unwrap(Engine.class))) {
      Runtime.getRuntime().addShutdownHook(new Thread(this::stopOnSignal, "millrace-shutdown"));
      FatalExit.watch(broker.unwrap(Engine.class).vitals(), settings);
      ProcessSetup.writePidFile(settings);
      if (dashboard != null) {
        log().info("The dashboard is at {}", dashboard.url());
      }

      log()
          .info(
              "Millrace {}. Ready to accept connections on {}. {}",
              Version.MILLRACE,
              addresses(server),
              durability());
      ServiceManager.announceReady(settings);
      log().info("Stopping on {}", stopReason.join());
    } catch (SettingException e) {
      return fail(Exit.BAD_CONFIGURATION, e);
    } catch (JournalException e) {
      return fail(Exit.STORAGE_UNUSABLE, e);
    } catch (UncheckedIOException e) {
      return fail(Exit.CANNOT_LISTEN, e);
    }
    log().info("Stopped");
    return Exit.CLEAN;
  }

  /** Netty and Chronicle get ready on other threads, while this one builds the broker. */
  private CompletableFuture<?> loadLibraries() {
    // SLF4J prints a warning if another thread logs while it sets itself up.
    LoggerFactory.getILoggerFactory();
    // Netty's events would load the flight recorder's classes, which no class archive can hold.
    System.getProperties().putIfAbsent("io.netty.jfr.enabled", "false");
    if (settings.isDurable()) {
      ChronicleLoader.start();
    }
    return NettyLoader.start();
  }

  private static RespServer listen(Broker broker, CompletableFuture<?> nettyLoaded) {
    nettyLoaded.join();
    return RespServer.startAsConfigured(broker);
  }

  private @Nullable Dashboard startDashboard(Broker broker) {
    String port = settings.get(Directives.DASHBOARD_PORT);
    return port.equals("no") ? null : Dashboard.start(broker, Integer.parseInt(port));
  }

  // Only halting replaces the exit code that the JVM derives from the signal.
  private void stopOnSignal() {
    stopReason.complete("a signal");
    int code = exit.join().code;
    ProcessSetup.deletePidFile(settings);
    Runtime.getRuntime().halt(code);
  }

  private String addresses(RespServer server) {
    StringJoiner all = new StringJoiner(" and ");
    server.addresses().forEach(address -> all.add(NetUtil.toSocketAddressString(address)));
    server
        .tlsAddresses()
        .forEach(address -> all.add(NetUtil.toSocketAddressString(address) + " (TLS)"));
    Stream.ofNullable(settings.file(Directives.UNIXSOCKET))
        .forEach(file -> all.add(file.toString()));
    return all.toString();
  }

  private String durability() {
    if (!settings.isDurable()) {
      return "Memory only: nothing is stored.";
    }
    String promise =
        switch (settings.syncPolicy()) {
          case ALWAYS -> "an acknowledged write survives a power cut";
          case EVERYSEC -> "an acknowledged write survives a crash; a power cut may lose a second";
          case NO -> "an acknowledged write survives a crash, but perhaps not a power cut";
        };
    return "Durable in %s with appendfsync %s: %s."
        .formatted(settings.path(Directives.DIR), settings.get(Directives.APPENDFSYNC), promise);
  }

  private Exit fail(Exit how, RuntimeException cause) {
    if (settings.file(Directives.LOGFILE) != null) {
      log().error("{}", cause.getMessage());
    }
    return how.because(cause.getMessage());
  }

  private static Logger log() {
    return LoggerFactory.getLogger(ServerProcess.class);
  }
}
