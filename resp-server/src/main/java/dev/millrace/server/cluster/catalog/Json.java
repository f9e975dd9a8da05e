package dev.millrace.server.cluster.catalog;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.MapperFeature;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.json.JsonMapper;
import dev.millrace.broker.journal.chronicle.Disk;
import dev.millrace.broker.journal.chronicle.LocalDisk;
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

  /** Replaces a file durably, whole or not at all, and makes it private to its owner. */
  public static void store(Path file, byte[] json) throws IOException {
    Disk disk = new LocalDisk();
    Path draft = file.resolveSibling("draft-" + file.getFileName());
    try (Disk.OpenFile out = disk.open(draft)) {
      out.resize(0);
      out.write(0, json, json.length);
      out.force();
    }
    disk.rename(draft, file);
    disk.forceDirectory(requireNonNull(file.toAbsolutePath().getParent()));
  }

  public static <T> T read(byte[] json, Class<T> type) {
    try {
      return MAPPER.readValue(json, type);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
