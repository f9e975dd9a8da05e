package dev.millrace.server.main;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.broker.internal.bytes.Bytes;
import dev.millrace.broker.internal.config.Directives;
import dev.millrace.broker.internal.config.Setting;
import dev.millrace.broker.internal.config.Settings;
import dev.millrace.broker.internal.config.TlsDirectives;
import dev.millrace.broker.internal.disk.LocalDisk;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** What a server and a cluster's node both do with the settings that concern their process. */
public final class ProcessSetup {
  /** The settings that name a file which the operator provides. */
  public static final List<Setting<String>> OWN_FILES =
      Stream.concat(
              Stream.of(Directives.ACLFILE, Directives.UNIXSOCKET), TlsDirectives.FILES.stream())
          .toList();

  private ProcessSetup() {}

  /** Makes the settings' paths independent of the working directory. */
  public static void anchorPaths(Settings settings) {
    if (!settings.isGiven(Directives.DIR)) {
      // Unless dir is set, operators expect these files to be relative to the working directory.
      OWN_FILES.stream()
          .filter(setting -> !settings.get(setting).isEmpty())
          .forEach(setting -> makeAbsolute(settings, setting));
    }
    // A broker stores nothing unless it is given a directory.
    makeAbsolute(settings, Directives.DIR);
  }

  /** Call it before the first logger is made. */
  public static void startLogging(Settings settings) throws IOException {
    if (settings.file(Directives.LOGFILE) != null
        && !settings.path(Directives.LOGFILE).isAbsolute()) {
      LocalDisk.createPrivateDirectory(settings.path(Directives.DIR));
    }
    Logging.configure(settings.get(Directives.LOGLEVEL), settings.file(Directives.LOGFILE));
    if (settings.get(Directives.DAEMONIZE)) {
      log().warn("A JVM cannot daemonize, so Millrace stays in the foreground");
    }
    List<String> modules = settings.get(Directives.LOADMODULE);
    if (!modules.isEmpty()) {
      log().warn("Millrace has no modules, so the commands of {} are unknown", modules);
    }
  }

  public static void writePidFile(Settings settings) {
    Path file = settings.file(Directives.PIDFILE);
    try {
      if (file != null) {
        Files.writeString(file, ProcessHandle.current().pid() + "\n");
      }
    } catch (IOException e) {
      log().warn("Cannot write the pidfile: {}", e.toString());
    }
  }

  public static void deletePidFile(Settings settings) {
    Path file = settings.file(Directives.PIDFILE);
    if (file != null) {
      file.toFile().delete();
    }
  }

  private static void makeAbsolute(Settings settings, Setting<String> setting) {
    Path path = settings.path(setting).toAbsolutePath().normalize();
    settings.set(setting, Bytes.text(path.toString().getBytes(UTF_8)));
  }

  private static Logger log() {
    return LoggerFactory.getLogger(ProcessSetup.class);
  }
}
