package dev.millrace.client.cli;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.millrace.client.JobEvent;
import dev.millrace.client.JobQueue;
import dev.millrace.client.QueueEvents;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(name = "watch", description = "Print a queue's events as they happen.")
final class WatchCommand extends Subcommand.OnQueue {
  @Option(
      names = "--after",
      paramLabel = "EVENT",
      description = "Begin after this event; 0 gives all that are kept. By default, with new ones.")
  @Nullable String after;

  @Option(
      names = "--only",
      split = ",",
      paramLabel = "TYPE",
      description = "Any of ${COMPLETION-CANDIDATES}.")
  List<JobEvent.Type> types = new ArrayList<>();

  @Option(names = "--limit", paramLabel = "N", description = "End after so many events.")
  long left = Long.MAX_VALUE;

  private final CompletableFuture<Optional<Exit.Failure>> end = new CompletableFuture<>();

  @Override
  public Exit run(JobsCommand app) {
    if (left < 1 || (after != null && !after.matches("[0-9.]+"))) {
      throw Exit.BAD_INPUT.because("--limit must be at least 1, and --after 0 or a printed event");
    }
    JobQueue<byte[]> queue = app.queue(queueName);
    // A listener would try a key of another type again for ever.
    queue.counts();
    QueueEvents.Builder events =
        queue.events().onMissed(count -> app.console.note(count + " events are no longer kept"));
    if (after != null) {
      try {
        events.after(after);
      } catch (IllegalArgumentException e) {
        throw Exit.BAD_INPUT.because(String.valueOf(e.getMessage()));
      }
    }
    if (!types.isEmpty()) {
      events.only(types.get(0), types.toArray(JobEvent.Type[]::new));
    }
    events.listen(event -> handle(app, event));
    Optional<Exit.Failure> failure = end.join();
    if (failure.isPresent()) {
      throw failure.get();
    }
    return Exit.OK;
  }

  private void handle(JobsCommand app, JobEvent event) {
    try {
      if (!end.isDone()) {
        print(app, event);
        if (--left == 0) {
          end.complete(Optional.empty());
        }
      }
    } catch (Exit.Failure e) {
      end.complete(Optional.of(e));
    }
  }

  private static void print(JobsCommand app, JobEvent event) {
    Optional<String> detail = event.detail(String.class);
    ObjectNode json =
        Json.object()
            .put("event", event.id())
            .put("time", event.time().toString())
            .put("type", event.type().toString())
            .put("id", event.jobId());
    String line =
        "%s %s %s %s %s"
            .formatted(
                event.position(),
                event.time(),
                event.type(),
                event.jobId(),
                Text.clip(detail.orElse("")));
    if (!event.position().equals(Long.toString(event.id()))) {
      json.put("position", event.position());
    }
    detail.ifPresent(text -> json.put("detail", text));
    app.print(json, List.of(line.stripTrailing()));
  }
}
