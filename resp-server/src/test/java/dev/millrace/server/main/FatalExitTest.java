package dev.millrace.server.main;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.server.TestServer;
import dev.millrace.server.cluster.cli.ClusterCommand;
import dev.millrace.server.cluster.raft.ClusterKey;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.management.ManagementFactory;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A process that has lost a vital thread exits with a failure code. */
class FatalExitTest {
  private static final String SERVER = "server --appendonly no --save --port ";

  /**
   * Runs a program, and fills its heap or interrupts a thread when a byte comes on standard input.
   */
  static final class Victim {
    private static volatile Object[] ballast = {};

    /** The arguments are {@code heap} or the start of a thread's name, and then a program. */
    public static void main(String[] args) {
      new Thread(() -> strike(args[0])).start();
      String[] rest = Arrays.copyOfRange(args, 2, args.length);
      if (args[1].equals("server")) {
        Main.main(rest);
      } else {
        ClusterCommand.main(rest);
      }
    }

    private static void strike(String target) {
      try {
        System.in.read();
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
      Thread.getAllStackTraces().keySet().stream()
          .filter(thread -> thread.getName().startsWith(target))
          .forEach(Thread::interrupt);
      while (target.equals("heap")) {
        for (int slots = 1 << 16; slots > 0; slots /= 16) {
          fillHeap(slots);
        }
      }
    }

    private static void fillHeap(int slots) {
      try {
        while (true) {
          Object[] more = new Object[slots];
          more[0] = ballast;
          ballast = more;
        }
      } catch (OutOfMemoryError expected) {
        // The caller goes on with smaller pieces.
      }
    }
  }

  @TempDir Path directory;
  private final int port = TestServer.freePort();
  private Process process;

  @AfterEach
  void stop() throws InterruptedException {
    process.destroyForcibly().waitFor();
  }

  @Test
  void aServerNamesTheCauseAndRemovesItsPidFile() throws Exception {
    Path pidFile = directory.resolve("pid");
    String output = run("Ready", "millrace-accept " + SERVER + port, "--pidfile", "" + pidFile);

    assertThat(output).contains("A vital thread has died", "an interrupt has closed the listener");
    assertThat(pidFile).doesNotExist();
  }

  @Test
  void aServerExitsEvenIfItsHeapIsExhausted() throws Exception {
    assertThat(run("Ready", "heap " + SERVER + port)).contains("A vital thread has died");
  }

  @Test
  void aNodeExitsWhenOneOfItsLoopsDies() throws Exception {
    Path key = directory.resolve("cluster.key");
    ClusterKey.readOrCreate(key);
    String node =
        "millrace-hosting cluster node --port %d --cluster-port %d"
            .formatted(port, TestServer.freePort());

    assertThat(run("listens for other nodes", node, "--cluster-key-file", key.toString()))
        .contains("A vital thread has died", "the loop for hosting");
  }

  /** Returns what the process says after it is ready. */
  private String run(String ready, String words, String... more) throws Exception {
    List<String> command = new ArrayList<>();
    command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
    ManagementFactory.getRuntimeMXBean().getInputArguments().stream()
        .filter(argument -> argument.startsWith("--add-"))
        .forEach(command::add);
    command.addAll(List.of("-Xmx64m", "-XX:TieredStopAtLevel=1"));
    command.addAll(List.of("-cp", System.getProperty("java.class.path"), Victim.class.getName()));
    command.addAll(List.of(words.split(" ")));
    command.addAll(List.of(more));
    process =
        new ProcessBuilder(command).directory(directory.toFile()).redirectErrorStream(true).start();
    BufferedReader output = process.inputReader(UTF_8);
    StringBuilder start = new StringBuilder();
    while (start.indexOf(ready) < 0) {
      String line = output.readLine();
      assertThat(line).as("the line after: %s", start).isNotNull();
      start.append(line);
    }
    process.getOutputStream().write('x');
    process.getOutputStream().flush();
    while (!process.waitFor(100, MILLISECONDS)) {
      knock();
    }
    assertThat(process.exitValue()).isEqualTo(1);
    return String.join("\n", output.lines().toList());
  }

  /** An idle server needs no memory, so it is given something to do. */
  private void knock() {
    try (Socket socket = new Socket()) {
      socket.connect(new InetSocketAddress(InetAddress.getLoopbackAddress(), port), 1000);
    } catch (IOException expected) {
      // It is on its way out.
    }
  }
}
