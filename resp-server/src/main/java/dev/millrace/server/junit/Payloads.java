package dev.millrace.server.junit;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.IOException;
import java.util.Arrays;
import java.util.Collection;
import java.util.Map;
import java.util.Objects;
import java.util.function.Predicate;

/** Reads, compares and shows payloads. Text and bytes need no Jackson, which is optional. */
final class Payloads {
  private Payloads() {}

  static <T> T read(byte[] payload, Class<T> type) {
    if (type == String.class) {
      return type.cast(new String(payload, UTF_8));
    }
    return type == byte[].class ? type.cast(payload) : Json.read(payload, type);
  }

  static Predicate<EnqueuedJob> matching(Object expected) {
    if (expected instanceof String text) {
      return matching(text.getBytes(UTF_8));
    }
    if (expected instanceof byte[] bytes) {
      return job -> Arrays.equals(job.payloadBytes(), bytes);
    }
    return job -> Json.matches(job.payloadBytes(), expected);
  }

  /** JSON stays as it is, since escaping its quotes would make it hard to read. */
  static String show(Object payload) {
    if (payload instanceof String text) {
      return show(text.getBytes(UTF_8));
    }
    if (!(payload instanceof byte[] bytes)) {
      return payload.toString();
    }
    String text = new String(bytes, UTF_8);
    boolean isJson = text.startsWith("{") || text.startsWith("[");
    return isJson && DatabaseDump.isText(text) ? text : DatabaseDump.word(bytes);
  }

  private static final class Json {
    private static final ObjectMapper MAPPER =
        new ObjectMapper()
            .findAndRegisterModules()
            .enable(DeserializationFeature.FAIL_ON_TRAILING_TOKENS)
            .disable(DeserializationFeature.FAIL_ON_UNKNOWN_PROPERTIES)
            .disable(DeserializationFeature.ADJUST_DATES_TO_CONTEXT_TIME_ZONE);

    static <T> T read(byte[] payload, Class<T> type) {
      try {
        return MAPPER.readValue(payload, type);
      } catch (IOException e) {
        throw new IllegalArgumentException(
            "the payload is not JSON for " + type.getName() + ": " + e.getMessage(), e);
      }
    }

    /**
     * One value has several forms in JSON, as a time has, so the payload is read if it can be. The
     * trees decide for a class without {@code equals}, and for a container, whose element type is
     * unknown.
     */
    static boolean matches(byte[] payload, Object expected) {
      boolean isContainer = expected instanceof Collection || expected instanceof Map;
      try {
        return MAPPER.readTree(payload).equals(MAPPER.readTree(MAPPER.writeValueAsBytes(expected)))
            || (!isContainer
                && Objects.deepEquals(MAPPER.readValue(payload, expected.getClass()), expected));
      } catch (IOException e) {
        // A queue may hold payloads of several types.
        return false;
      }
    }
  }
}
