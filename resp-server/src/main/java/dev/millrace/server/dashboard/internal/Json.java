package dev.millrace.server.dashboard.internal;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonGenerator;
import dev.millrace.broker.Reply;
import dev.millrace.broker.internal.bytes.Bytes;
import dev.millrace.broker.internal.bytes.Doubles;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.Map;

/**
 * Writes replies, maps, lists and scalars as JSON. A string holds one byte in each character, so
 * that a binary name comes back unchanged in a later request. The page decodes it for showing.
 */
final class Json {
  static final String TYPE = "application/json";

  private final JsonFactory factory = new JsonFactory();

  byte[] encode(Object value) {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    try (JsonGenerator out = factory.createGenerator(bytes)) {
      write(out, value);
      out.writeRaw('\n');
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return bytes.toByteArray();
  }

  private static void write(JsonGenerator out, Object value) throws IOException {
    if (value instanceof Map<?, ?> map) {
      out.writeStartObject();
      for (Map.Entry<?, ?> field : map.entrySet()) {
        out.writeFieldName(field.getKey().toString());
        write(out, field.getValue());
      }
      out.writeEndObject();
    } else if (value instanceof List<?> list) {
      out.writeStartArray();
      for (Object element : list) {
        write(out, element);
      }
      out.writeEndArray();
    } else if (value instanceof byte[] bytes) {
      out.writeString(Bytes.text(bytes));
    } else if (value instanceof String text) {
      write(out, text.getBytes(UTF_8));
    } else if (value instanceof Reply.Nil) {
      out.writeNull();
    } else if (value instanceof Reply reply) {
      write(out, contentOf(reply));
    } else {
      out.writeObject(value);
    }
  }

  private static Object contentOf(Reply reply) {
    if (reply instanceof Reply.Pairs) {
      return reply.asMap();
    } else if (reply instanceof Reply.Array) {
      return reply.asList();
    } else if (reply instanceof Reply.Whole) {
      return reply.asLong();
    } else if (reply instanceof Reply.Real) {
      return Doubles.format(reply.asDouble());
    }
    return reply.asBytes();
  }
}
