package dev.millrace.broker.internal.config;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.broker.internal.bytes.Bytes;
import dev.millrace.broker.internal.bytes.InlineArguments;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.AccessDeniedException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The lines and words of {@code redis.conf} and ACL files. Text holds one byte in each char. */
public final class ConfigText {
  private static final int MAX_BYTES = 16 << 20;
  private static final String BYTE_ORDER_MARK = Bytes.text("\uFEFF".getBytes(UTF_8));

  private ConfigText() {}

  public static List<String> lines(Path file) throws IOException {
    try (InputStream in = Files.newInputStream(file)) {
      return lines(in);
    }
  }

  public static List<String> lines(InputStream in) throws IOException {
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
  public static @Nullable List<String> words(String line) {
    if (line.stripLeading().startsWith("#")) {
      return List.of();
    }
    List<byte[]> words = InlineArguments.split(Bytes.of(line));
    return words == null ? null : words.stream().map(Bytes::text).toList();
  }

  /** The inverse of {@link #words}, for one word. */
  public static String quote(String word) {
    boolean plain =
        !word.isEmpty()
            && word.chars()
                .allMatch(
                    letter -> letter > ' ' && letter <= '~' && letter != '"' && letter != '\'');
    return plain ? word : Bytes.quote(Bytes.of(word));
  }

  /** Replaces a file in one step, keeping its permissions. */
  public static void replace(Path path, List<String> lines) throws IOException {
    Path file = path.toRealPath();
    Path draft = file.resolveSibling(file.getFileName() + ".rewrite");
    try {
      Files.copy(
          file, draft, StandardCopyOption.COPY_ATTRIBUTES, StandardCopyOption.REPLACE_EXISTING);
      Files.write(
          draft,
          Bytes.of(String.join("\n", lines) + "\n"),
          StandardOpenOption.TRUNCATE_EXISTING,
          StandardOpenOption.SYNC);
      Files.move(draft, file, StandardCopyOption.ATOMIC_MOVE);
    } finally {
      Files.deleteIfExists(draft);
    }
  }

  /** Why a file could not be used, without its name. */
  public static String cause(IOException failure) {
    return failure instanceof NoSuchFileException
        ? "no such file"
        : failure instanceof AccessDeniedException
            ? "permission denied"
            : String.valueOf(failure.getMessage());
  }

  public static String decode(String text) {
    return new String(Bytes.of(text), UTF_8);
  }
}
