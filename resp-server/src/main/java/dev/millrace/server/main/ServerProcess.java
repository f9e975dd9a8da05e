package dev.millrace.server.main;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.broker.Broker;
import dev.millrace.broker.bytes.Bytes;
import dev.millrace.broker.config.Directives;
import dev.millrace.broker.config.Host;
import dev.millrace.broker.config.Setting;
import dev.millrace.broker.config.SettingException;
import dev.millrace.broker.config.Settings;
import dev.millrace.broker.config.TlsDirectives;
import dev.millrace.broker.config.Version;
import dev.millrace.broker.journal.JournalException;
import dev.millrace.broker.journal.chronicle.LocalDisk;
import dev.millrace.server.RespServer;
import dev.millrace.server.config.CommandLine;
import dev.millrace.server.config.ConfigRewriter;
import dev.millrace.server.dashboard.Dashboard;
import io.netty.util.NetUtil;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Objects;
import java.util.StringJoiner;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The life of a standalone server, from its settings to its exit code. */
final class ServerProcess implements Host {
  private static final List<Setting<String>> OWN_FILES =
      Stream.concat(
              Stream.of(Directives.ACLFILE, Directives.UNIXSOCKET), TlsDirectives.FILES.stream())
          .toList();

  private final @Nullable Path configFile;
  private final Settings settings;
  private final CompletableFuture<String> stopReason = new CompletableFuture<>();
  private final CompletableFuture<Exit> exit = new CompletableFuture<>();

  ServerProcess(CommandLine commandLine) {
    configFile = commandLine.configFile();
    settings = commandLine.settings();
    if (!settings.isGiven(Directives.DIR)) {
      // Nobody expects to find these in a directory that they have not named.
      OWN_FILES.stream()
          .filter(setting -> !settings.get(setting).isEmpty())
          .forEach(setting -> makeAbsolute(setting, settings.path(setting)));
    }
    // A broker stores nothing unless it is given a directory.
    makeAbsolute(Directives.DIR, settings.path(Directives.DIR));
  }

  /** Serves until a signal or {@code SHUTDOWN} comes. */
  Exit run() {
    try {
      if (settings.file(Directives.LOGFILE) != null
          && !settings.path(Directives.LOGFILE).isAbsolute()) {
        LocalDisk.createPrivateDirectory(settings.path(Directives.DIR));
      }
      Logging.configure(settings.get(Directives.LOGLEVEL), settings.file(Directives.LOGFILE));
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
    if (settings.get(Directives.DAEMONIZE)) {
      log().warn("A JVM cannot daemonize, so Millrace stays in the foreground");
    }
    try (Broker broker = Broker.builder().settings(settings).host(this).build();
        RespServer server = RespServer.startAsConfigured(broker);
        Dashboard dashboard = startDashboard(broker)) {
      Runtime.getRuntime().addShutdownHook(new Thread(this::stopOnSignal, "millrace-shutdown"));
      writePidFile();
      if (dashboard != null) {
        log().info("The dashboard is at {}", dashboard.url());
      }

      log()
          .info(
              "Millrace {}. Ready to accept connections on {}. {}",
              Version.MILLRACE,
              addresses(server),
              durability());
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

  private @Nullable Dashboard startDashboard(Broker broker) {
    String port = settings.get(Directives.DASHBOARD_PORT);
    return port.equals("no") ? null : Dashboard.start(broker, Integer.parseInt(port));
  }

  // Only halting replaces the exit code that the JVM derives from the signal.
  private void stopOnSignal() {
    stopReason.complete("a signal");
    int code = exit.join().code;
    Path pidFile = settings.file(Directives.PIDFILE);
    if (pidFile != null) {
      pidFile.toFile().delete();
    }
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

  private void writePidFile() {
    Path file = settings.file(Directives.PIDFILE);
    try {
      if (file != null) {
        Files.writeString(file, ProcessHandle.current().pid() + "\n");
      }
    } catch (IOException e) {
      log().warn("Cannot write the pidfile: {}", e.toString());
    }
  }

  private void makeAbsolute(Setting<String> setting, Path path) {
    settings.set(setting, Bytes.text(path.toAbsolutePath().normalize().toString().getBytes(UTF_8)));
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
