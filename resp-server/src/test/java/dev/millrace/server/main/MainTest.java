package dev.millrace.server.main;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.server.Wire;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Runs the server as a process of its own. */
class MainTest {
  private static final Pattern READY =
      Pattern.compile("Ready to accept connections on 127.0.0.1:(\\d+)");

  @TempDir Path directory;
  private final List<Process> processes = new ArrayList<>();

  @AfterEach
  void stop() throws InterruptedException {
    for (Process process : processes) {
      process.destroyForcibly().waitFor();
    }
  }

  @Test
  void storesByDefaultAndStopsCleanlyOnASignal() throws Exception {
    Process server = start("--port", "0", "--pidfile", "pid");
    String ready = server.inputReader().readLine();
    assertThat(ready).contains("Durable in", "millrace-data with appendfsync always");
    assertThat(directory.resolve("millrace-data/pid")).hasContent(Long.toString(server.pid()));

    assertFails(start("--port", "0"), Exit.STORAGE_UNUSABLE, "millrace-data");
    assertFails(
        start("--port", "" + portIn(ready), "--save", "--appendonly", "no"),
        Exit.CANNOT_LISTEN,
        "in use");

    server.toHandle().destroy();
    assertThat(server.waitFor()).isZero();
    assertThat(directory.resolve("millrace-data/pid")).doesNotExist();
  }

  @Test
  void rewritesNoFileOutsideItsDirectoryAndShutsDownDuringAnEndlessScript() throws Exception {
    String text = "port 0\nsave ''\nappendonly no\nbusy-reply-threshold 1";
    Path file = Files.writeString(directory.resolve("redis.conf"), text);
    Process server = start("redis.conf");
    String ready = server.inputReader().readLine();
    assertThat(ready).contains("Memory only");
    try (Wire script = new Wire(portIn(ready));
        Wire operator = new Wire(portIn(ready))) {
      assertThat(operator.ask("CONFIG REWRITE")).contains("outside the data directory");
      script.send(Wire.array("EVAL", "redis.call('set','a',1) while true do end", "0"));
      String reply;
      do {
        reply = operator.ask("PING");
      } while (!reply.startsWith("-BUSY"));
      assertThat(operator.send("SHUTDOWN NOSAVE\r\n").readToEnd()).isEmpty();
      assertThat(server.waitFor()).isZero();
    }
    assertThat(file).hasContent(text);
    assertThat(directory.resolve("millrace-data")).doesNotExist();
  }

  @Test
  void refusesAnUnknownFlag() throws Exception {
    assertFails(start("--prot", "1"), Exit.BAD_CONFIGURATION, "unknown directive 'prot'");
  }

  private static void assertFails(Process process, Exit exit, String cause)
      throws InterruptedException {
    assertThat(process.waitFor()).isEqualTo(exit.code);
    assertThat(process.errorReader().lines()).singleElement().asString().contains(cause);
  }

  private static int portIn(String readyLine) {
    return Integer.parseInt(READY.matcher(readyLine).results().findFirst().orElseThrow().group(1));
  }

  private Process start(String... arguments) throws IOException {
    List<String> command = new ArrayList<>();
    command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
    ManagementFactory.getRuntimeMXBean().getInputArguments().stream()
        .filter(flag -> flag.startsWith("--add-"))
        .forEach(command::add);
    command.addAll(
        List.of(
            "-XX:TieredStopAtLevel=1",
            "--enable-native-access=ALL-UNNAMED",
            "-Dsun.misc.unsafe.memory.access=allow",
            "-cp",
            System.getProperty("java.class.path"),
            Main.class.getName()));
    command.addAll(List.of(arguments));
    Process process = new ProcessBuilder(command).directory(directory.toFile()).start();
    processes.add(process);
    return process;
  }
}
