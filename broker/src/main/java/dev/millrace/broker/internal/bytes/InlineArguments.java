package dev.millrace.broker.internal.bytes;

import java.io.ByteArrayOutputStream;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Splits a line into words, as Redis does for inline commands, {@code redis.conf} and shebangs.
 *
 * <p>Double quotes know {@code \n \r \t \b \a} and {@code \xHH}, and a backslash keeps any other
 * byte. Single quotes know only {@code \'}. A closing quote must end its word.
 */
public final class InlineArguments {
  private final byte[] line;
  private final int end;
  private final ByteArrayOutputStream word = new ByteArrayOutputStream();
  private int position;

  private InlineArguments(byte[] line) {
    this.line = line;
    this.end = line.length;
  }

  /** The line's words, of which a blank line has none, or null if its quotes are unbalanced. */
  public static @Nullable List<byte[]> split(byte[] line) {
    return new InlineArguments(line).words();
  }

  private @Nullable List<byte[]> words() {
    List<byte[]> words = new ArrayList<>();
    while (position < end) {
      if (isSpace(line[position])) {
        position++;
      } else if (readWord()) {
        words.add(word.toByteArray());
        word.reset();
      } else {
        return null;
      }
    }
    return words;
  }

  private boolean readWord() {
    while (position < end) {
      byte next = line[position++];
      if (next == '"' || next == '\'') {
        return readQuoted(next);
      }
      if (next == ' ' || next == '\t' || next == '\r' || next == '\n') {
        break;
      }
      word.write(next);
    }
    return true;
  }

  private boolean readQuoted(byte quote) {
    while (position < end) {
      byte next = line[position++];
      if (next == quote) {
        return position == end || isSpace(line[position]);
      }
      boolean escapes = next == '\\' && position < end && (quote == '"' || line[position] == quote);
      word.write(escapes ? readEscape() : next);
    }
    return false;
  }

  private int readEscape() {
    byte letter = line[position++];
    if (letter == 'x'
        && end - position >= 2
        && HexFormat.isHexDigit(line[position])
        && HexFormat.isHexDigit(line[position + 1])) {
      int high = HexFormat.fromHexDigit(line[position++]);
      return high << 4 | HexFormat.fromHexDigit(line[position++]);
    }
    return switch (letter) {
      case 'n' -> '\n';
      case 'r' -> '\r';
      case 't' -> '\t';
      case 'b' -> '\b';
      case 'a' -> 7;
      default -> letter;
    };
  }

  private static boolean isSpace(byte value) {
    return value == ' ' || (value >= '\t' && value <= '\r');
  }
}
