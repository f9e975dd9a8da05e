package dev.millrace.client.cli;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.millrace.client.Job;
import dev.millrace.client.JobHandler;
import dev.millrace.client.Worker;
import dev.millrace.client.transport.MillraceException;
import java.io.IOException;
import java.time.Duration;
import java.util.Map;
import java.util.OptionalInt;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;

/** Does each job by running a program on its payload. */
final class ProgramHandler implements JobHandler<byte[]> {
  /** A job that is taken away accepts no more reports, so the tail is recorded along the way. */
  private static final Duration REPORT_PERIOD = Duration.ofSeconds(10);

  private final String host = Worker.hostName();
  private final String queue;
  private final ChildProcess.Launcher launcher;
  private final Console console;
  private final Consumer<ObjectNode> onEnd;
  private final Set<ChildProcess> children = ConcurrentHashMap.newKeySet();
  private volatile boolean stopping;

  ProgramHandler(
      String queue, ChildProcess.Launcher launcher, Console console, Consumer<ObjectNode> onEnd) {
    this.queue = queue;
    this.launcher = launcher;
    this.console = console;
    this.onEnd = onEnd;
  }

  @Override
  public void handle(Job<byte[]> job) throws IOException {
    ChildProcess child = launcher.start(job.payload(), variables(job));
    children.add(child);
    try {
      if (stopping) {
        child.stop();
      }
      console.note("job " + job.id() + " started: " + run(child, OptionalInt.empty()).summary());
      int exitCode = follow(job, child);
      RunReport run = run(child, OptionalInt.of(exitCode));
      String outcome = conclude(job, child, run);
      console.note("job " + job.id() + " " + outcome + ": " + run.summary());
      onEnd.accept(Json.object().put("id", job.id()).put("outcome", outcome).setAll(run.toJson()));
    } finally {
      child.stop();
      children.remove(child);
    }
  }

  /** Stops the running programs, whose jobs go back to the queue. */
  void stopAll() {
    stopping = true;
    children.forEach(ChildProcess::stop);
  }

  /** Waits for the program's end even if interrupted, so that the next job never runs beside it. */
  private int follow(Job<byte[]> job, ChildProcess child) {
    RunReport reported = null;
    while (true) {
      try {
        do {
          RunReport run = run(child, OptionalInt.empty());
          if (!run.equals(reported) && !child.wasStopped()) {
            report(job, run);
            reported = run;
          }
        } while (!child.awaitEnd(REPORT_PERIOD));
        return child.finish();
      } catch (InterruptedException e) {
        child.stop();
      }
    }
  }

  private void report(Job<byte[]> job, RunReport run) {
    try {
      job.progress(run.toJson().toString());
    } catch (MillraceException e) {
      console.note("cannot record the progress of job " + job.id() + ": " + e.getMessage());
    }
  }

  private static String conclude(Job<byte[]> job, ChildProcess child, RunReport run) {
    if (job.isLost()) {
      return "taken-away";
    }
    // A program that saves its state on SIGTERM and exits with 0 has not finished its work.
    if (child.wasStopped()) {
      job.snooze(Duration.ZERO);
      return "handed-back";
    }
    if (run.exitCode().orElseThrow() == 0) {
      job.complete(run.toJson().toString());
      return "completed";
    }
    job.fail(run.toJson().toString());
    return "failed";
  }

  private RunReport run(ChildProcess child, OptionalInt exitCode) {
    return new RunReport(host, child.pid, exitCode, child.tail.text());
  }

  /** Escaped, since a variable cannot hold a zero byte. */
  private Map<String, String> variables(Job<byte[]> job) {
    return Map.of(
        "MILLRACE_QUEUE", queue,
        "MILLRACE_JOB_ID", Text.escape(job.id()),
        "MILLRACE_JOB_NAME", Text.escape(job.name()),
        "MILLRACE_JOB_ATTEMPT", Integer.toString(job.attempt()));
  }
}
