package dev.millrace.client.cli;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.millrace.client.JobAttempt;
import dev.millrace.client.JobDetails;
import dev.millrace.client.JobQueue;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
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
    queue.history(id).stream()
        .filter(attempt -> attempt.outcome() != JobAttempt.Outcome.COMPLETED)
        .forEach(attempt -> job.withArray("/history").add(fields(attempt)));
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
    job.headers().forEach((name, value) -> fields.withObject("/headers").put(name, value));
    job.holder().ifPresent(text -> fields.put("holder", text));
    job.progress(String.class).ifPresent(text -> fields.put("progress", text));
    job.error().ifPresent(text -> fields.put("error", text));
    job.result(String.class).ifPresent(text -> fields.put("result", text));
    return fields;
  }

  /** Named as {@code JOB.HISTORY} names them. */
  private static ObjectNode fields(JobAttempt attempt) {
    ObjectNode fields =
        Json.object()
            .put("attempt", attempt.number())
            .put("started-at", attempt.startedAt().toString())
            .put("ended-at", attempt.endedAt().toString())
            .put("outcome", attempt.outcome().toString());
    attempt.holder().ifPresent(text -> fields.put("holder", text));
    attempt.error().ifPresent(text -> fields.put("error", text));
    attempt.trace().ifPresent(text -> fields.put("trace", text));
    return fields;
  }

  /** A trace begins with its error, so only one of them is shown. */
  private static Stream<String> linesOf(JsonNode attempt) {
    String title =
        "attempt %s %s at %s"
            .formatted(
                attempt.get("attempt"),
                attempt.get("outcome").asText(),
                attempt.get("ended-at").asText());
    String cause = attempt.path(attempt.has("trace") ? "trace" : "error").asText();
    return Stream.concat(
        Stream.of(title),
        RunReport.describe(cause).stream().map(line -> "  " + line.replace("\t", "  ")));
  }

  private static List<String> describe(ObjectNode job) {
    List<List<String>> rows = new ArrayList<>();
    for (Map.Entry<String, JsonNode> field : job.properties()) {
      JsonNode value = field.getValue();
      List<String> lines =
          switch (field.getKey()) {
            case "log" -> value.valueStream().map(JsonNode::asText).toList();
            case "headers" ->
                value
                    .propertyStream()
                    .map(header -> header.getKey() + ": " + header.getValue().asText())
                    .toList();
            case "history" -> value.valueStream().flatMap(ShowCommand::linesOf).toList();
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
