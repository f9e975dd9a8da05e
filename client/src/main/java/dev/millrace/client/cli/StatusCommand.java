package dev.millrace.client.cli;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.millrace.client.JobQueue;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import picocli.CommandLine.Command;
import picocli.CommandLine.Parameters;

@Command(name = "status", description = "Count the jobs in each state.")
final class StatusCommand implements Subcommand {
  @Parameters(paramLabel = "QUEUE", description = "By default, every queue.")
  List<String> names = new ArrayList<>();

  @Override
  public Exit run(JobsCommand app) {
    List<ObjectNode> queues =
        (names.isEmpty() ? app.client().queueNames() : names)
            .stream().map(name -> status(app.queue(name))).toList();
    if (app.json) {
      app.console.print(queues.stream().map(JsonNode::toString).toList());
    } else if (queues.isEmpty()) {
      app.console.note("there are no queues");
    } else {
      List<List<String>> rows = new ArrayList<>();
      rows.add(
          queues.get(0).propertyStream().map(f -> f.getKey().toUpperCase(Locale.ROOT)).toList());
      queues.forEach(queue -> rows.add(queue.valueStream().map(JsonNode::asText).toList()));
      app.console.print(Text.table(rows));
    }
    return Exit.OK;
  }

  private static ObjectNode status(JobQueue<?> queue) {
    ObjectNode status = Json.object().put("queue", queue.name());
    queue.counts().forEach((state, count) -> status.put(state.toString(), count));
    return status.put("paused", queue.admin().isPaused());
  }
}
