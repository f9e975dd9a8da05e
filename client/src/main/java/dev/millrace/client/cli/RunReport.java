package dev.millrace.client.cli;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.stream.Stream;

/**
 * What {@code work} records of a program's run, as its job's progress, result or error.
 *
 * @param exitCode empty while the program runs
 */
record RunReport(String host, long pid, OptionalInt exitCode, String output) {
  /** The client cuts a longer reason for a failure, which would leave broken JSON. */
  private static final int MAX_JSON_CHARS = 8192;

  /** A recorded run as lines for people; any other value as its own lines. */
  static List<String> describe(String value) {
    return parse(value).map(RunReport::lines).orElseGet(value::lines).toList();
  }

  private static Optional<RunReport> parse(String value) {
    try {
      JsonNode json = Json.MAPPER.readTree(value);
      JsonNode code = json.path("exit-code");
      RunReport run =
          new RunReport(
              json.path("host").asText(),
              json.path("pid").asLong(),
              code.isInt() ? OptionalInt.of(code.asInt()) : OptionalInt.empty(),
              json.path("output").asText());
      return Optional.of(run).filter(unused -> run.toJson().toString().equals(value));
    } catch (JsonProcessingException e) {
      return Optional.empty();
    }
  }

  ObjectNode toJson() {
    ObjectNode json = Json.object().put("host", host).put("pid", pid);
    exitCode.ifPresent(code -> json.put("exit-code", code));
    json.put("output", output);
    return json.toString().length() <= MAX_JSON_CHARS
        ? json
        : new RunReport(host, pid, exitCode, output.substring(output.offsetByCodePoints(0, 256)))
            .toJson();
  }

  String summary() {
    String place = "pid " + pid + " on " + host;
    return exitCode.isPresent() ? "exit code " + exitCode.getAsInt() + ", " + place : place;
  }

  private Stream<String> lines() {
    return Stream.concat(Stream.of(summary()), output.lines());
  }
}
