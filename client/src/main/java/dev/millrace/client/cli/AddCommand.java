package dev.millrace.client.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;
import static java.util.stream.Collectors.joining;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.millrace.client.AddResult;
import dev.millrace.client.JobOptions;
import dev.millrace.client.JobOutcome;
import dev.millrace.client.JobQueue;
import dev.millrace.client.NewJob;
import dev.millrace.client.transport.MillraceException;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.time.Duration;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.IModelTransformer;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;

@Command(
    name = "add",
    description = "Add one job, or a file of JSON lines, and print the ids.",
    modelTransformer = AddCommand.JobFlags.class)
final class AddCommand extends Subcommand.OnQueue {
  private static final String STANDARD_INPUT = "-";
  private static final int STEP_JOBS = 4000;
  private static final long PROGRESS_NANOS = SECONDS.toNanos(1);

  @Parameters(
      index = "1",
      arity = "0..1",
      paramLabel = "PAYLOAD",
      description = "The payload, or - for all of standard input.")
  @Nullable String payload;

  @Option(
      names = "--header",
      paramLabel = "NAME=VALUE",
      description = "A value that travels beside the payload. Repeat it for more.")
  Map<String, String> headers = new LinkedHashMap<>();

  @Option(
      names = "--file",
      paramLabel = "FILE",
      description = "Add a job for each JSON line of this file, or of standard input for -.")
  @Nullable String file;

  @Option(
      names = "--envelopes",
      description = "Each line is an object with \"payload\" and options named as these flags.")
  boolean envelopes;

  @Option(names = "--must-add", description = "Exit with 3 if any job added nothing.")
  boolean mustAdd;

  @Option(names = "--wait", description = "Wait for the jobs, and print how each ended.")
  boolean waits;

  @Option(
      names = "--wait-for",
      paramLabel = "DURATION",
      description = "As --wait, for at most this long. The jobs go on.")
  @Nullable Duration patience;

  @Spec @Nullable CommandSpec spec;

  @Override
  public Exit run(JobsCommand app) {
    List<NewJob<byte[]>> jobs;
    try {
      jobs = readJobs(app.console.in());
    } catch (IOException e) {
      throw Exit.BAD_INPUT.because("cannot read " + e.getMessage());
    } catch (IllegalArgumentException e) {
      throw Exit.BAD_INPUT.because(String.valueOf(e.getMessage()));
    }
    JobQueue<byte[]> queue = app.queue(queueName);
    // Nothing is printed until all are added, so that a closed pipe cannot cut a file short.
    List<AddResult> results = add(app.console, queue, jobs);
    Exit exit = Exit.OK;
    if (waits || patience != null) {
      exit = await(app, queue, results);
    } else {
      app.console.print(
          results.stream().map(added -> app.json ? json(added).toString() : added.id()).toList());
    }
    boolean unmet =
        results.stream()
            .anyMatch(
                added -> mustAdd ? !added.added() : added.status() == AddResult.Status.ACTIVE);
    return unmet ? Exit.NO_SUCH_JOB : exit;
  }

  private List<NewJob<byte[]>> readJobs(InputStream standardInput) throws IOException {
    List<NewJob<byte[]>> jobs = new ArrayList<>(readWithoutHeaders(standardInput));
    headers.forEach(
        (name, value) ->
            jobs.replaceAll(job -> new NewJob<>(job.payload(), job.options().header(name, value))));
    return jobs;
  }

  private List<NewJob<byte[]>> readWithoutHeaders(InputStream standardInput) throws IOException {
    Map<JobOption, String> flags = flags();
    if (payload != null && file == null && !envelopes) {
      JobOptions options = JobOption.read(flags);
      byte[] bytes =
          payload.equals(STANDARD_INPUT) ? standardInput.readAllBytes() : payload.getBytes(UTF_8);
      return List.of(new NewJob<>(bytes, options));
    }
    if (payload != null || file == null) {
      throw new IllegalArgumentException("give either PAYLOAD, or --file FILE [--envelopes]");
    }
    if (flags.containsKey(JobOption.ID)) {
      throw new IllegalArgumentException("--id names one job; a file gives ids with --envelopes");
    }
    try (InputStream in = file.equals(STANDARD_INPUT) ? standardInput : new FileInputStream(file)) {
      return new JobLines(flags, envelopes).read(in);
    }
  }

  private Map<JobOption, String> flags() {
    var parsed = requireNonNull(spec).commandLine().getParseResult();
    Map<JobOption, String> flags = new EnumMap<>(JobOption.class);
    for (JobOption option : JobOption.values()) {
      Optional.ofNullable(parsed.matchedOption("--" + option))
          .ifPresent(flag -> flags.put(option, flag.<Object>getValue().toString()));
    }
    return flags;
  }

  private List<AddResult> add(Console console, JobQueue<byte[]> queue, List<NewJob<byte[]>> jobs) {
    List<AddResult> results = new ArrayList<>(jobs.size());
    long notedNanos = System.nanoTime();
    try {
      while (results.size() < jobs.size()) {
        if (System.nanoTime() - notedNanos > PROGRESS_NANOS) {
          notedNanos = System.nanoTime();
          console.note(tally(results, jobs.size()));
        }
        int end = Math.min(jobs.size(), results.size() + STEP_JOBS);
        results.addAll(queue.tryAddJobs(jobs.subList(results.size(), end)));
      }
    } finally {
      if (file != null) {
        String doubt = results.size() < jobs.size() ? ", and perhaps some after those" : "";
        console.note(tally(results, jobs.size()) + doubt);
      }
    }
    if (file == null && !results.get(0).added()) {
      console.note("added nothing: " + reason(results.get(0)));
    }
    return results;
  }

  /** Such as {@code added 7 of 10 (exists: 2, throttled: 1)}. */
  private static String tally(List<AddResult> results, int total) {
    Map<AddResult.Status, Integer> others = new EnumMap<>(AddResult.Status.class);
    results.stream()
        .filter(result -> !result.added())
        .forEach(result -> others.merge(result.status(), 1, Integer::sum));
    String why =
        others.entrySet().stream()
            .map(count -> count.getKey() + ": " + count.getValue())
            .collect(joining(", ", " (", ")"));
    long added = results.stream().filter(AddResult::added).count();
    return "added " + added + " of " + total + (others.isEmpty() ? "" : why);
  }

  private static String reason(AddResult result) {
    return switch (result.status()) {
      case EXISTS -> "the id " + result.id() + " is in use; --replace takes it over";
      case ACTIVE -> "the job " + result.id() + " is running";
      default -> result.status() + " in favour of the job " + result.id();
    };
  }

  private static ObjectNode json(AddResult result) {
    return Json.object().put("id", result.id()).put("status", result.status().toString());
  }

  private Exit await(JobsCommand app, JobQueue<byte[]> queue, List<AddResult> results) {
    List<CompletableFuture<Optional<JobOutcome>>> outcomes = new ArrayList<>();
    for (AddResult added : results) {
      CompletableFuture<Optional<JobOutcome>> outcome =
          queue.outcome(added.id()).thenApply(Optional::of);
      outcomes.add(
          patience == null
              ? outcome
              : outcome.completeOnTimeout(Optional.empty(), patience.toNanos(), NANOSECONDS));
    }
    boolean failed = false;
    boolean late = false;
    for (int i = 0; i < results.size(); i++) {
      Optional<JobOutcome> outcome = MillraceException.await(outcomes.get(i));
      print(app, results.get(i), outcome);
      late |= outcome.isEmpty();
      failed |= outcome.filter(end -> end.status() != JobOutcome.Status.COMPLETED).isPresent();
    }
    if (failed) {
      return Exit.JOB_FAILED;
    }
    return late ? Exit.TIMED_OUT : Exit.OK;
  }

  private static void print(JobsCommand app, AddResult added, Optional<JobOutcome> outcome) {
    String state =
        outcome.map(end -> end.status().name().toLowerCase(Locale.ROOT)).orElse("unfinished");
    Optional<String> result = outcome.flatMap(end -> end.result(String.class));
    Optional<String> error = outcome.flatMap(JobOutcome::error);
    ObjectNode json = Json.object().put("id", added.id()).put("state", state);
    result.ifPresent(text -> json.put("result", text));
    error.ifPresent(text -> json.put("error", text));
    json.setAll(json(added));
    List<String> lines = new ArrayList<>(List.of(added.id() + " " + state));
    result.or(() -> error).map(RunReport::describe).ifPresent(lines::addAll);
    app.print(json, lines);
  }

  /** Gives the command a flag for each {@link JobOption}. */
  static final class JobFlags implements IModelTransformer {
    @Override
    public CommandSpec transform(CommandSpec add) {
      for (JobOption option : JobOption.values()) {
        add.addOption(option.flag());
      }
      return add;
    }
  }
}
