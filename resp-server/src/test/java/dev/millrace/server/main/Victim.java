package dev.millrace.server.main;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static org.assertj.core.api.Assertions.assertThat;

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

/** Runs a program in a process of its own, and then fills its heap or interrupts a thread. */
public final class Victim {
  private static volatile Object[] ballast = {};

  private final Class<?> program;
  private final Path directory;
  private final int port;

  /** The port is the one on which the program is told to serve clients. */
  public Victim(Class<?> program, Path directory, int port) {
    this.program = program;
    this.directory = directory;
    this.port = port;
  }

  /** The arguments are the target, a main class, and its arguments. A byte of input strikes. */
  public static void main(String[] args) throws ReflectiveOperationException {
    new Thread(() -> strike(args[0])).start();
    Object rest = Arrays.copyOfRange(args, 2, args.length);
    Class.forName(args[1]).getMethod("main", String[].class).invoke(null, rest);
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

  /**
   * Starts the program, waits until it prints {@code ready}, and strikes.
   *
   * @param target {@code heap}, or the start of a thread's name
   * @return what the process says from then until it exits with code 1
   */
  public String run(String ready, String target, String words, String... more) throws Exception {
    List<String> command = new ArrayList<>();
    command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
    ManagementFactory.getRuntimeMXBean().getInputArguments().stream()
        .filter(argument -> argument.startsWith("--add-"))
        .forEach(command::add);
    command.addAll(List.of("-Xmx64m", "-XX:TieredStopAtLevel=1"));
    command.addAll(List.of("-cp", System.getProperty("java.class.path"), Victim.class.getName()));
    command.addAll(List.of(target, program.getName()));
    command.addAll(List.of(words.split(" ")));
    command.addAll(List.of(more));
    Process process =
        new ProcessBuilder(command).directory(directory.toFile()).redirectErrorStream(true).start();
    try {
      return strikeAndRead(process, ready);
    } finally {
      process.destroyForcibly().waitFor();
    }
  }

  private String strikeAndRead(Process process, String ready) throws Exception {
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
