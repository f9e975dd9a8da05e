package dev.millrace.client.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;
import java.nio.charset.CharacterCodingException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Users' text, made fit for a terminal. */
final class Text {
  /** Control characters, line separators, and the marks that reorder what follows them. */
  private static final Pattern UNSAFE =
      Pattern.compile("[\\p{Cc}\\x{2028}-\\x{202e}\\x{2066}-\\x{2069}]");

  private static final int MAX_CELL_CHARS = 80;

  private Text() {}

  /** The escapes are those of JSON, so a line of JSON keeps its meaning. */
  static String escape(String text) {
    return UNSAFE
        .matcher(text)
        .replaceAll(match -> Matcher.quoteReplacement(escape(match.group().charAt(0))));
  }

  private static String escape(char unsafe) {
    return switch (unsafe) {
      case '\n' -> "\\n";
      case '\r' -> "\\r";
      case '\t' -> "\\t";
      default -> String.format("\\u%04x", (int) unsafe);
    };
  }

  static String clip(String text) {
    return text.codePointCount(0, text.length()) <= MAX_CELL_CHARS
        ? text
        : text.substring(0, text.offsetByCodePoints(0, MAX_CELL_CHARS)) + "...";
  }

  /** Empty if the bytes are not UTF-8. */
  static Optional<String> decode(byte[] bytes) {
    try {
      return Optional.of(UTF_8.newDecoder().decode(ByteBuffer.wrap(bytes)).toString());
    } catch (CharacterCodingException e) {
      return Optional.empty();
    }
  }

  /** Lines whose columns are aligned. All rows are of one length. */
  static List<String> table(List<List<String>> rows) {
    int[] widths = new int[rows.get(0).size()];
    for (List<String> row : rows) {
      for (int i = 0; i < widths.length; i++) {
        widths[i] = Math.max(widths[i], Math.min(escape(row.get(i)).length(), MAX_CELL_CHARS));
      }
    }
    List<String> lines = new ArrayList<>();
    for (List<String> row : rows) {
      StringBuilder line = new StringBuilder();
      for (int i = 0; i < widths.length; i++) {
        String cell = escape(row.get(i));
        line.append(cell).append(" ".repeat(Math.max(widths[i] - cell.length(), 0) + 2));
      }
      lines.add(line.toString().stripTrailing());
    }
    return lines;
  }
}
