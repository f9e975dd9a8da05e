package dev.millrace.client.cli;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.millrace.client.JobQueue;
import dev.millrace.client.JobState;
import dev.millrace.client.Worker;
import dev.millrace.client.transport.MillraceException;
import java.io.File;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Semaphore;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "work",
    customSynopsis = {
      "millrace-jobs work [OPTIONS] QUEUE -- PROGRAM [ARG...]",
      "       millrace-jobs work [OPTIONS] QUEUE --shell"
    },
    description = "Run a program for each job. Exit code 0 completes it, and any other fails it.")
final class WorkCommand extends Subcommand.OnQueue {
  /** The command comes on standard input, where its length and encoding do not matter. */
  private static final List<String> SHELL =
      List.of(
          "bash",
          "-c",
"""
if read -rd ''; then echo 'the command holds a zero byte' >&2; exit 2; fi
eval "$REPLY"
""");

  private static final Duration POLL_PERIOD = Duration.ofMillis(200);

  /** The time that a killed program gets to end, and to have its output passed on. */
  private static final Duration STOP_MARGIN = Duration.ofSeconds(10);

  @Parameters(
      index = "1..*",
      paramLabel = "PROGRAM",
      description = "Gets each payload on standard input.")
  List<String> program = new ArrayList<>();

  @Option(names = "--shell", description = "Run each payload as a Bash command.")
  boolean shell;

  @Option(
      names = "--concurrency",
      paramLabel = "N",
      description = "How many jobs run at once. The default is ${DEFAULT-VALUE}.")
  int concurrency = 1;

  @Option(names = "--until-empty", description = "End once the queue has no unfinished job.")
  boolean untilEmpty;

  @Option(
      names = "--lease",
      paramLabel = "DURATION",
      defaultValue = "30s",
      description = "How long a dead worker keeps its jobs. The default is ${DEFAULT-VALUE}.")
  Duration lease = Duration.ZERO;

  @Option(
      names = "--grace",
      paramLabel = "DURATION",
      defaultValue = "5s",
      description = "How long jobs may go on after Ctrl-C. The default is ${DEFAULT-VALUE}.")
  Duration grace = Duration.ZERO;

  @Option(
      names = "--kill-after",
      paramLabel = "DURATION",
      defaultValue = "10s",
      description = "The time from SIGTERM to SIGKILL. The default is ${DEFAULT-VALUE}.")
  Duration killAfter = Duration.ZERO;

  private final Semaphore stopRequests = new Semaphore(0);
  private volatile Exit.@Nullable Failure outputFailure;

  @Override
  public Exit run(JobsCommand app) {
    check(app.environment);
    JobQueue<byte[]> queue = app.queue(queueName);
    // A worker would try a key of another type again for ever.
    queue.counts();
    ProgramHandler handler = handler(app);
    app.onSignal.accept(stopRequests::release);
    Worker<byte[]> worker =
        queue
            .worker(handler)
            .concurrency(concurrency)
            .maxPrefetch(0)
            .lease(lease)
            .shutdownGrace(grace.plus(killAfter).plus(STOP_MARGIN))
            .start();
    awaitStop(app.console, queue, worker);
    CompletableFuture.delayedExecutor(grace.toMillis(), MILLISECONDS).execute(handler::stopAll);
    worker.close();
    Exit.Failure failure = outputFailure;
    if (failure != null) {
      throw failure;
    }
    return Exit.OK;
  }

  private void check(Map<String, String> environment) {
    if (shell != program.isEmpty()) {
      throw Exit.BAD_INPUT.because("give either -- PROGRAM [ARG...] or --shell");
    }
    if (concurrency < 1 || lease.toSeconds() < 1) {
      throw Exit.BAD_INPUT.because("--concurrency must be at least 1, and --lease at least 1s");
    }
    // Otherwise a mistyped program name would fail every job in the queue.
    if (!shell && !isExecutable(program.get(0), environment.getOrDefault("PATH", ""))) {
      throw Exit.BAD_INPUT.because("there is no executable program " + program.get(0));
    }
  }

  private static boolean isExecutable(String name, String searchPath) {
    Stream<Path> places =
        name.contains("/")
            ? Stream.of(Path.of(name))
            : Stream.of(searchPath.split(File.pathSeparator, -1)).map(dir -> Path.of(dir, name));
    return places.anyMatch(path -> Files.isRegularFile(path) && Files.isExecutable(path));
  }

  private ProgramHandler handler(JobsCommand app) {
    Console console = app.console;
    Consumer<byte[]> err = console.err()::writeBytes;
    Consumer<byte[]> out = app.json ? err : bytes -> tryOutput(() -> console.write(bytes));
    return new ProgramHandler(
        queueName,
        new ChildProcess.Launcher(shell ? SHELL : program, out, err, killAfter),
        console,
        end -> tryOutput(() -> app.print(end, List.of())));
  }

  /** An output that fails ends the worker in good order, and fails no job. */
  private void tryOutput(Runnable output) {
    try {
      if (outputFailure == null) {
        output.run();
      }
    } catch (Exit.Failure e) {
      outputFailure = e;
      stopRequests.release();
    }
  }

  private void awaitStop(Console console, JobQueue<byte[]> queue, Worker<?> worker) {
    try {
      while (!stopRequests.tryAcquire(POLL_PERIOD.toMillis(), MILLISECONDS)) {
        if (untilEmpty && isEmpty(queue)) {
          return;
        }
      }
      worker.beginClose();
      if (outputFailure == null) {
        console.note("stopping; running jobs have " + grace.toSeconds() + "s to finish");
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  private static boolean isEmpty(JobQueue<byte[]> queue) {
    try {
      Map<JobState, Long> counts = queue.counts();
      return Stream.of(
              JobState.WAITING, JobState.DELAYED, JobState.ACTIVE, JobState.WAITING_CHILDREN)
          .allMatch(state -> Long.valueOf(0).equals(counts.get(state)));
    } catch (MillraceException e) {
      // The worker reports an outage, and outlasts it.
      return false;
    }
  }
}
