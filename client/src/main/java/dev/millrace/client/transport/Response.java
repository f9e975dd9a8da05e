package dev.millrace.client.transport;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import java.time.Instant;
import java.util.Arrays;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** A reply in the shape that RESP2 gives it: a string, an integer, an array or nil. */
public final class Response {
  static final Response NIL = new Response(null);

  private static final byte[] OK = "OK".getBytes(UTF_8);

  private final @Nullable Object value;

  private Response(@Nullable Object value) {
    this.value = value;
  }

  /** For a {@link Transport} of your own. The response keeps the array. */
  public static Response of(byte[] bytes) {
    return new Response(bytes);
  }

  public static Response of(long number) {
    return new Response(number);
  }

  /** The response keeps the array. */
  public static Response of(Response[] items) {
    return new Response(items);
  }

  public boolean isNil() {
    return value == null;
  }

  public boolean isOk() {
    return value instanceof byte[] bytes && Arrays.equals(bytes, OK);
  }

  public byte[] bytes() {
    return (byte[]) requireNonNull(value);
  }

  public String text() {
    return new String(bytes(), UTF_8);
  }

  public long number() {
    return (Long) requireNonNull(value);
  }

  public List<Response> items() {
    return Arrays.asList((Response[]) requireNonNull(value));
  }

  public Response item(int index) {
    return ((Response[]) requireNonNull(value))[index];
  }

  /** The value that follows this name in a map, or nil. */
  public Response field(String name) {
    byte[] wanted = name.getBytes(UTF_8);
    List<Response> items = items();
    for (int i = 0; i < items.size(); i += 2) {
      if (Arrays.equals(items.get(i).bytes(), wanted)) {
        return items.get(i + 1);
      }
    }
    return NIL;
  }

  /** Empty for nil. */
  /** A map of texts, in its order. Nil gives an empty one. */
  public Map<String, String> texts() {
    Map<String, String> texts = new LinkedHashMap<>();
    for (int i = 0; !isNil() && i < items().size(); i += 2) {
      texts.put(item(i).text(), item(i + 1).text());
    }
    return Collections.unmodifiableMap(texts);
  }

  public Optional<Response> optional() {
    return isNil() ? Optional.empty() : Optional.of(this);
  }

  public Optional<String> optionalText() {
    return optional().map(Response::text);
  }

  public Instant time() {
    return Instant.ofEpochMilli(number());
  }
}
