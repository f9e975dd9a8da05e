package dev.millrace.cluster.catalog;

import com.fasterxml.jackson.databind.MapperFeature;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.json.JsonMapper;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/** The form in which a cluster's records are stored and sent. */
public final class Json {
  private static final ObjectMapper MAPPER =
      JsonMapper.builder().disable(MapperFeature.AUTO_DETECT_IS_GETTERS).build();

  private Json() {}

  public static byte[] write(Object value) {
    try {
      return MAPPER.writeValueAsBytes(value);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** As maps, lists, strings, numbers and booleans. */
  public static Object toPlainValues(Object value) {
    return MAPPER.convertValue(value, Object.class);
  }

  /** Null if there is no such file. */
  public static <T> @Nullable T load(Path file, Class<T> type) throws IOException {
    return Files.exists(file) ? MAPPER.readValue(file.toFile(), type) : null;
  }

  public static <T> T read(byte[] json, Class<T> type) {
    try {
      return MAPPER.readValue(json, type);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
