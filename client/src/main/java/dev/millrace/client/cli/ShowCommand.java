package dev.millrace.client.cli;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.millrace.client.JobDetails;
import dev.millrace.client.JobQueue;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import picocli.CommandLine.Command;
import picocli.CommandLine.Parameters;

@Command(name = "show", description = "Show one job, with its result or error, and its log.")
final class ShowCommand extends Subcommand.OnQueue {
  @Parameters(index = "1", paramLabel = "ID", description = "The job's id.")
  String id = "";

  @Override
  public Exit run(JobsCommand app) {
    JobQueue<byte[]> queue = app.queue(queueName);
    ObjectNode job =
        fields(
            queue
                .get(id)
                .orElseThrow(() -> Exit.NO_SUCH_JOB.because(queueName + " has no job " + id)));
    queue.logs(id).forEach(job.putArray("log")::add);
    app.print(job, describe(job));
    return Exit.OK;
  }

  /** Named as {@code JOB.GET} names them. */
  static ObjectNode fields(JobDetails<byte[]> job) {
    ObjectNode fields =
        Json.object()
            .put("id", job.id())
            .put("name", job.name())
            .put("state", job.state().toString());
    Text.decode(job.payload())
        .ifPresentOrElse(
            text -> fields.put("payload", text), () -> fields.put("payload-base64", job.payload()));
    fields
        .put("priority", job.priority())
        .put("attempts", job.attempts())
        .put("failures", job.failures())
        .put("stalls", job.stalls())
        .put("created-at", job.createdAt().toString());
    job.dueAt().ifPresent(time -> fields.put("due-at", time.toString()));
    job.startedAt().ifPresent(time -> fields.put("started-at", time.toString()));
    job.finishedAt().ifPresent(time -> fields.put("finished-at", time.toString()));
    job.group().ifPresent(text -> fields.put("group", text));
    job.holder().ifPresent(text -> fields.put("holder", text));
    job.progress(String.class).ifPresent(text -> fields.put("progress", text));
    job.error().ifPresent(text -> fields.put("error", text));
    job.result(String.class).ifPresent(text -> fields.put("result", text));
    return fields;
  }

  private static List<String> describe(ObjectNode job) {
    List<List<String>> rows = new ArrayList<>();
    for (Map.Entry<String, JsonNode> field : job.properties()) {
      JsonNode value = field.getValue();
      List<String> lines =
          switch (field.getKey()) {
            case "log" -> value.valueStream().map(JsonNode::asText).toList();
            case "progress", "error", "result" -> RunReport.describe(value.asText());
            default -> value.asText().lines().toList();
          };
      for (int i = 0; i < lines.size(); i++) {
        rows.add(List.of(i == 0 ? field.getKey() : "", lines.get(i)));
      }
    }
    return Text.table(rows);
  }
}
