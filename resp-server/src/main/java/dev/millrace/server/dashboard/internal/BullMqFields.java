package dev.millrace.server.dashboard.internal;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import dev.millrace.broker.Reply;
import dev.millrace.broker.internal.bytes.Longs;
import java.io.IOException;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** Translates the hash that BullMQ keeps for a job into the fields of {@code JOB.GET}. */
final class BullMqFields {
  private static final Map<String, String> TEXTS =
      Map.of(
          "name", "name",
          "data", "payload",
          "opts", "options",
          "returnvalue", "result",
          "failedReason", "error",
          "progress", "progress",
          "pb", "holder",
          "deid", "dedup");
  private static final Map<String, String> NUMBERS =
      Map.of(
          "timestamp", "created-at",
          "processedOn", "started-at",
          "finishedOn", "finished-at",
          "priority", "priority",
          "atm", "attempts-made",
          "stc", "stalls");

  /** The fields of the hash that {@link #translate} needs. */
  static final List<String> NAMES =
      Stream.concat(
              Stream.of("parent"),
              Stream.concat(TEXTS.keySet().stream(), NUMBERS.keySet().stream()))
          .toList();

  private final JsonFactory json = new JsonFactory();

  /** Takes the values of {@link #NAMES}. The map is empty if they are not those of a job. */
  Map<String, Reply> translate(List<Reply> values) {
    Map<String, Reply> job = new HashMap<>();
    for (int i = 0; i < values.size(); i++) {
      String name = NAMES.get(i);
      Reply value = values.get(i);
      if (value.isNil()) {
        continue;
      }
      if (TEXTS.containsKey(name)) {
        job.put(TEXTS.get(name), value);
      } else if (NUMBERS.containsKey(name)) {
        putNumber(job, NUMBERS.get(name), value);
      } else {
        Map<String, Reply> parent = scalarsOf(value);
        if (parent.containsKey("queueKey") && parent.containsKey("id")) {
          job.put("parent-queue", parent.get("queueKey"));
          job.put("parent-id", parent.get("id"));
        }
      }
    }
    if (!job.containsKey("created-at")) {
      return new HashMap<>();
    }
    Reply attempts = scalarsOf(job.getOrDefault("options", new Reply.Nil())).get("attempts");
    if (attempts != null) {
      putNumber(job, "attempts", attempts);
    }
    return job;
  }

  /** The strings and numbers at the top of a JSON object or array, by their names or indexes. */
  Map<String, Reply> scalarsOf(Reply text) {
    Map<String, Reply> scalars = new LinkedHashMap<>();
    if (text.isNil()) {
      return scalars;
    }
    try (JsonParser in = json.createParser(text.asBytes())) {
      in.nextToken();
      for (JsonToken token = in.nextToken(); token != null; token = in.nextToken()) {
        if (token.isScalarValue()) {
          String name = in.currentName() == null ? "" + scalars.size() : in.currentName();
          scalars.put(name, new Reply.Bulk(in.getText().getBytes(UTF_8)));
        }
        in.skipChildren();
      }
      return scalars;
    } catch (IOException e) {
      // A long value arrives cut short, and what came before the cut is still worth showing.
      return scalars;
    }
  }

  private static void putNumber(Map<String, Reply> job, String name, Reply digits) {
    if (Longs.isValid(digits.asBytes())) {
      job.put(name, new Reply.Whole(Longs.parse(digits.asBytes())));
    }
  }
}
