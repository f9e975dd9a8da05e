package dev.millrace.client.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.time.temporal.ChronoUnit.SECONDS;

import dev.millrace.client.JobDetails;
import dev.millrace.client.JobQueue;
import dev.millrace.client.JobState;
import dev.millrace.client.Page;
import java.util.ArrayList;
import java.util.List;
import java.util.OptionalLong;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(name = "list", description = "List a queue's jobs.")
final class ListCommand extends Subcommand.OnQueue {
  private static final int PAGE_JOBS = 1000;

  @Option(
      names = "--state",
      split = ",",
      paramLabel = "STATE",
      defaultValue = "active,waiting,delayed,waiting-children,failed,cancelled,completed",
      description = "The default is ${DEFAULT-VALUE}.")
  List<JobState> states = new ArrayList<>();

  @Option(names = "--name", paramLabel = "NAME", description = "Only jobs with this name.")
  @Nullable String name;

  @Option(names = "--limit", paramLabel = "N", description = "The default is ${DEFAULT-VALUE}.")
  long limit = 100;

  @Option(names = "--all", description = "No limit.")
  boolean all;

  @Override
  public Exit run(JobsCommand app) {
    if (limit < 1) {
      throw Exit.BAD_INPUT.because("--limit must be at least 1");
    }
    JobQueue<byte[]> queue = app.queue(queueName);
    boolean whole;
    if (app.json) {
      whole = visit(queue, job -> app.console.print(ShowCommand.fields(job).toString()));
    } else {
      List<List<String>> rows = new ArrayList<>();
      rows.add(List.of("ID", "STATE", "NAME", "CREATED", "PAYLOAD"));
      whole = visit(queue, job -> rows.add(row(job)));
      app.console.print(Text.table(rows));
    }
    if (!whole) {
      app.console.note("there are more than these " + limit + "; use --limit or --all");
    }
    return Exit.OK;
  }

  /** Returns false if the limit left some out. */
  private boolean visit(JobQueue<byte[]> queue, Consumer<JobDetails<byte[]>> visitor) {
    long left = all ? Long.MAX_VALUE : limit;
    for (JobState state : states) {
      OptionalLong offset = OptionalLong.of(0);
      while (offset.isPresent()) {
        int count = (int) Math.min(left, PAGE_JOBS - 1) + 1;
        Page<JobDetails<byte[]>> page =
            name == null
                ? queue.list(state, offset.getAsLong(), count)
                : queue.list(state, name, offset.getAsLong(), count);
        for (JobDetails<byte[]> job : page.items()) {
          if (left-- == 0) {
            return false;
          }
          visitor.accept(job);
        }
        offset = page.nextOffset();
      }
    }
    return true;
  }

  private static List<String> row(JobDetails<byte[]> job) {
    return List.of(
        job.id(),
        job.state().toString(),
        Text.clip(job.name()),
        job.createdAt().truncatedTo(SECONDS).toString(),
        Text.clip(new String(job.payload(), UTF_8)));
  }
}
