package dev.millrace.client.cli;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.JsonNode;
import dev.millrace.client.JobOptions;
import dev.millrace.client.NewJob;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Reads a file of JSON lines, each a payload or an envelope with a payload and options. */
final class JobLines {
  private static final String BYTE_ORDER_MARK = "\uFEFF";
  private static final String PAYLOAD = "payload";

  private final Map<JobOption, String> flags;
  private final JobOptions shared;
  private final boolean envelopes;

  JobLines(Map<JobOption, String> flags, boolean envelopes) {
    this.flags = flags;
    Map<JobOption, String> complete = new HashMap<>(flags);
    if (envelopes) {
      // It needs an id, which each envelope gives.
      complete.remove(JobOption.REPLACE);
    }
    this.shared = JobOption.read(complete);
    this.envelopes = envelopes;
  }

  List<NewJob<byte[]>> read(InputStream in) throws IOException {
    // Lines are split before they are decoded, so that a bad byte has a line number.
    BufferedReader reader = new BufferedReader(new InputStreamReader(in, ISO_8859_1));
    List<NewJob<byte[]>> jobs = new ArrayList<>();
    long number = 1;
    for (String raw = reader.readLine(); raw != null; raw = reader.readLine(), number++) {
      try {
        String line = decode(raw.getBytes(ISO_8859_1));
        if (!line.isEmpty()) {
          JsonNode value = Json.MAPPER.readTree(line);
          jobs.add(envelopes ? open(value) : job(value, line, shared));
        }
      } catch (JsonProcessingException e) {
        // What follows is advice on Jackson's settings.
        String fault = e.getOriginalMessage().split(": | \\((start|bound)", 2)[0];
        throw badLine(number, "not one JSON value: " + fault);
      } catch (IllegalArgumentException e) {
        throw badLine(number, String.valueOf(e.getMessage()));
      }
    }
    return jobs;
  }

  private static String decode(byte[] bytes) {
    String line =
        Text.decode(bytes)
            .orElseThrow(() -> new IllegalArgumentException("not UTF-8; save the file as UTF-8"));
    return (line.startsWith(BYTE_ORDER_MARK) ? line.substring(1) : line).strip();
  }

  private NewJob<byte[]> open(JsonNode envelope) {
    JsonNode payload = envelope.get(PAYLOAD);
    if (payload == null) {
      throw new IllegalArgumentException("not an object with a \"payload\" field");
    }
    Map<JobOption, String> given = new HashMap<>(flags);
    for (Map.Entry<String, JsonNode> field : envelope.properties()) {
      if (!field.getKey().equals(PAYLOAD)) {
        JobOption option = OptionValues.oneOf(JobOption.values(), field.getKey());
        JsonNode value = field.getValue();
        if (value.isContainerNode()) {
          throw new IllegalArgumentException(option + ": it cannot be an array or an object");
        } else if (option.isSwitch() && value.asText().equals("false")) {
          given.remove(option);
        } else if (!value.isNull()) {
          // Data frames write 3 as 3.0.
          boolean whole = value.canConvertToExactIntegral() && value.canConvertToLong();
          given.put(option, whole ? Long.toString(value.longValue()) : value.asText());
        }
      }
    }
    return job(payload, payload.toString(), JobOption.read(given));
  }

  /** A string stands for its text, so that a file can hold commands and other plain payloads. */
  private static NewJob<byte[]> job(JsonNode payload, String json, JobOptions options) {
    return new NewJob<>(
        (payload.isTextual() ? payload.textValue() : json).getBytes(UTF_8), options);
  }

  private static Exit.Failure badLine(long number, String fault) {
    return Exit.BAD_INPUT.because("nothing was added: line " + number + ": " + fault);
  }
}
