package dev.millrace.server.config;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.broker.bytes.Bytes;
import dev.millrace.broker.bytes.InlineArguments;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The lines and words of {@code redis.conf}. Text holds one byte in each char. */
final class ConfigText {
  private static final int MAX_BYTES = 16 << 20;
  private static final String BYTE_ORDER_MARK = Bytes.text("\uFEFF".getBytes(UTF_8));

  private ConfigText() {}

  static List<String> lines(Path file) throws IOException {
    try (InputStream in = Files.newInputStream(file)) {
      return lines(in);
    }
  }

  static List<String> lines(InputStream in) throws IOException {
    String text = Bytes.text(in.readNBytes(MAX_BYTES + 1));
    if (text.length() > MAX_BYTES) {
      throw new IOException("it is larger than 16 MiB");
    }
    if (text.indexOf(0) >= 0) {
      throw new IOException("it is binary or UTF-16; save it as UTF-8");
    }
    return text.substring(text.startsWith(BYTE_ORDER_MARK) ? BYTE_ORDER_MARK.length() : 0)
        .lines()
        .toList();
  }

  /** None for a comment or a blank line, and null if the quotes are unbalanced. */
  static @Nullable List<String> words(String line) {
    if (line.stripLeading().startsWith("#")) {
      return List.of();
    }
    List<byte[]> words = InlineArguments.split(Bytes.of(line));
    return words == null ? null : words.stream().map(Bytes::text).toList();
  }

  static String decode(String text) {
    return new String(Bytes.of(text), UTF_8);
  }
}
