package dev.millrace.client.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.function.Consumer;

/** A program under {@code supervise.sh}, which stops it when told to or when this JVM is gone. */
final class ChildProcess {
  private static final int CHUNK_BYTES = 64 << 10;

  /**
   * An output may stay silent and open for a second after the end, as a daemon can keep it. That is
   * counted in polls, so that a pause of this JVM does not use it up.
   */
  private static final int SILENT_POLLS = 10;

  private static final long POLL_MILLIS = 100;

  final long pid;
  final OutputTail tail = new OutputTail();

  private final Process supervisor;
  private final List<Pump> pumps;
  private volatile boolean stopped;

  private ChildProcess(Process supervisor, Consumer<byte[]> out, Consumer<byte[]> err)
      throws IOException {
    this.supervisor = supervisor;
    pid = readPid(supervisor.getInputStream());
    pumps =
        List.of(
            new Pump(supervisor.getInputStream(), out), new Pump(supervisor.getErrorStream(), err));
    pumps.forEach(pump -> pump.thread.start());
  }

  /** What to run, where its output goes, and how long it has between SIGTERM and SIGKILL. */
  record Launcher(
      List<String> command, Consumer<byte[]> out, Consumer<byte[]> err, Duration killAfter) {
    /** The input is a file, so a program that leaves it unread holds nobody up. */
    ChildProcess start(byte[] input, Map<String, String> variables) throws IOException {
      Path inputFile = Files.createTempFile("millrace-job", null);
      try (InputStream script =
          requireNonNull(ChildProcess.class.getResourceAsStream("supervise.sh"))) {
        Files.write(inputFile, input);
        // -p skips the user's start-up files. The variable keeps the script out of ps.
        List<String> line =
            new ArrayList<>(List.of("bash", "-pc", "eval \"$MILLRACE_SUPERVISOR\"", "supervise"));
        line.add(inputFile.toString());
        line.add(Long.toString(killAfter.toMillis() / 100));
        line.add(UUID.randomUUID().toString());
        line.addAll(command);
        ProcessBuilder builder = new ProcessBuilder(line);
        builder.environment().putAll(variables);
        builder.environment().put("MILLRACE_SUPERVISOR", new String(script.readAllBytes(), UTF_8));
        return new ChildProcess(builder.start(), out, err);
      } finally {
        Files.deleteIfExists(inputFile);
      }
    }
  }

  /** Whether the program and all that it started have ended within this time. */
  boolean awaitEnd(Duration timeout) throws InterruptedException {
    return supervisor.waitFor(timeout.toMillis(), MILLISECONDS);
  }

  /** Once it has ended: waits until its output has been passed on, and returns its exit code. */
  int finish() throws InterruptedException {
    for (Pump pump : pumps) {
      for (int silent = 0; silent < SILENT_POLLS && pump.thread.isAlive(); ) {
        long seen = pump.chunks;
        pump.thread.join(POLL_MILLIS);
        silent = !stopped && (pump.writing || pump.chunks != seen) ? 0 : silent + 1;
      }
    }
    return supervisor.exitValue();
  }

  /** Begins to stop it, unless it has ended. Any thread may call. */
  void stop() {
    if (supervisor.isAlive()) {
      stopped = true;
    }
    try {
      supervisor.getOutputStream().close();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  boolean wasStopped() {
    return stopped;
  }

  private static long readPid(InputStream output) throws IOException {
    StringBuilder digits = new StringBuilder();
    for (int next = output.read(); next != '\n'; next = output.read()) {
      if (next < 0) {
        throw new IOException("bash ended before it started the program");
      }
      digits.append((char) next);
    }
    return Long.parseLong(digits.toString());
  }

  /** Passes one stream on as it comes, and into the tail. */
  private final class Pump {
    final Thread thread;
    volatile boolean writing;
    volatile long chunks;

    Pump(InputStream from, Consumer<byte[]> to) {
      thread = new Thread(() -> copy(from, to), "millrace-output");
      thread.setDaemon(true);
    }

    @SuppressWarnings("NonAtomicVolatileUpdate") // Only this thread writes.
    private void copy(InputStream from, Consumer<byte[]> to) {
      byte[] buffer = new byte[CHUNK_BYTES];
      try (from) {
        for (int count = from.read(buffer); count >= 0; count = from.read(buffer)) {
          writing = true;
          byte[] chunk = Arrays.copyOf(buffer, count);
          tail.append(chunk);
          to.accept(chunk);
          chunks++;
          writing = false;
        }
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
    }
  }
}
