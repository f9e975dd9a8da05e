package dev.millrace.client.cli;

import dev.millrace.client.JobQueue;
import dev.millrace.client.JobState;
import dev.millrace.client.QueueAdmin;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** The subcommands that change jobs, or a queue. */
final class ChangeCommands {
  private ChangeCommands() {}

  @Command(name = "retry", description = "Run finished jobs again, with all their attempts.")
  static final class Retry extends Subcommand.OnQueue {
    @Parameters(
        index = "1..*",
        paramLabel = "ID",
        description = "Failed, cancelled or completed jobs.")
    List<String> ids = new ArrayList<>();

    @Option(names = "--failed", description = "Every failed job.")
    boolean failed;

    @Override
    public Exit run(JobsCommand app) {
      if (failed != ids.isEmpty()) {
        throw Exit.BAD_INPUT.because("give either ids or --failed");
      }
      JobQueue<byte[]> queue = app.queue(queueName);
      return failed
          ? printCount(app, "retried", queue.admin().retryFailed(), Exit.OK)
          : changeEach(app, queue, ids, "retried", queue::retry, Retry::obstacle);
    }

    private static String obstacle(JobState state) {
      return switch (state) {
        case COMPLETED, FAILED, CANCELLED -> "another job has its deduplication key";
        default -> "it is " + state;
      };
    }
  }

  @Command(
      name = "cancel",
      description = "Cancel unfinished jobs, and stop those that are running.")
  static final class Cancel extends Subcommand.OnQueue {
    @Parameters(index = "1..*", arity = "1..*", paramLabel = "ID", description = "The jobs' ids.")
    List<String> ids = new ArrayList<>();

    @Override
    public Exit run(JobsCommand app) {
      JobQueue<byte[]> queue = app.queue(queueName);
      return changeEach(app, queue, ids, "cancelled", queue::cancel, state -> "it is " + state);
    }
  }

  @Command(name = "pause", description = "Stop deliveries. Running jobs go on.")
  static final class Pause extends Subcommand.OnQueue {
    @Option(names = "--for", paramLabel = "DURATION", description = "Resume after this long.")
    @Nullable Duration time;

    @Override
    public Exit run(JobsCommand app) {
      QueueAdmin admin = app.queue(queueName).admin();
      if (time == null) {
        admin.pause();
      } else {
        admin.pauseFor(time);
      }
      return printPaused(app, queueName, true);
    }
  }

  @Command(name = "resume", description = "End a pause.")
  static final class Resume extends Subcommand.OnQueue {
    @Override
    public Exit run(JobsCommand app) {
      app.queue(queueName).admin().resume();
      return printPaused(app, queueName, false);
    }
  }

  @Command(name = "shard", description = "Create a sharded queue, and print its partitions' keys.")
  static final class Shard extends Subcommand.OnQueue {
    @Parameters(index = "1", paramLabel = "PARTITIONS", description = "It cannot be changed later.")
    int partitions;

    @Override
    public Exit run(JobsCommand app) {
      for (String key : app.client().shardedQueue(queueName, byte[].class, partitions).keys()) {
        app.print(Json.object().put("key", key), List.of(key));
      }
      return Exit.OK;
    }
  }

  private static Exit changeEach(
      JobsCommand app,
      JobQueue<?> queue,
      List<String> ids,
      String verb,
      Predicate<String> change,
      Function<JobState, String> obstacle) {
    int changed = 0;
    for (String id : ids) {
      if (change.test(id)) {
        changed++;
      } else {
        String why = queue.get(id).map(job -> obstacle.apply(job.state())).orElse("it is unknown");
        app.console.note("job " + id + " was not " + verb + ": " + why);
      }
    }
    return printCount(app, verb, changed, changed == ids.size() ? Exit.OK : Exit.NO_SUCH_JOB);
  }

  private static Exit printCount(JobsCommand app, String verb, long count, Exit exit) {
    app.print(Json.object().put(verb, count), List.of(verb + " " + count));
    return exit;
  }

  private static Exit printPaused(JobsCommand app, String queue, boolean paused) {
    app.print(
        Json.object().put("queue", queue).put("paused", paused),
        List.of((paused ? "paused " : "resumed ") + queue));
    return Exit.OK;
  }
}
