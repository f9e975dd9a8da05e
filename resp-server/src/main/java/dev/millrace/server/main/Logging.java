package dev.millrace.server.main;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.OutputStream;
import java.io.PrintStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Sets up slf4j-simple, which reads its properties once, when the first logger is made. */
final class Logging {
  private Logging() {}

  /** A property that the operator has set stays as it is. */
  static void configure(String redisLevel, @Nullable Path file) throws IOException {
    if (file != null) {
      // slf4j-simple would empty a file that it opened itself.
      OutputStream log =
          Files.newOutputStream(file, StandardOpenOption.CREATE, StandardOpenOption.APPEND);
      System.setOut(new PrintStream(log, true, UTF_8));
    }
    String level =
        switch (redisLevel) {
          case "debug", "verbose" -> "debug";
          case "warning" -> "warn";
          case "nothing" -> "off";
          default -> "info";
        };
    Map.of(
            "defaultLogLevel", level,
            "log.net.openhft", level.equals("off") ? level : "warn",
            "log.org.apache.ratis",
                level.equals("debug") ? "info" : level.equals("off") ? level : "error",
            // It logs a stack trace for each message that meets a member as it starts or stops.
            "log.org.apache.ratis.server.RaftServer$Division",
                level.equals("debug") ? "info" : "off",
            "logFile", "System.out",
            "showDateTime", "true",
            "dateTimeFormat", "yyyy-MM-dd HH:mm:ss.SSS",
            "showThreadName", "false",
            "showLogName", "false")
        .forEach(
            (name, value) ->
                System.getProperties().putIfAbsent("org.slf4j.simpleLogger." + name, value));
  }
}
