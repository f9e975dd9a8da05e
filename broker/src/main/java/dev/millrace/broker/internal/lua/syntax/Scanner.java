package dev.millrace.broker.internal.lua.syntax;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.millrace.broker.internal.lua.value.ChunkName;
import dev.millrace.broker.internal.lua.value.LuaError;
import dev.millrace.broker.internal.lua.value.LuaString;
import dev.millrace.broker.internal.lua.value.NumberParser;
import org.jspecify.annotations.Nullable;

/** Cuts source into lexemes. Text is kept as one char for each byte. */
final class Scanner {
  /**
   * One token as it stands in the source.
   *
   * @param text how an error message shows it
   * @param value the number or string that a literal stands for
   * @param line the line on which it ends
   */
  record Lexeme(Token token, String text, @Nullable Object value, int line) {}

  private static final int END = -1;

  private final byte[] source;
  private final ChunkName chunk;
  private final StringBuilder text = new StringBuilder();
  private int position;
  private int line = 1;

  Scanner(byte[] source, ChunkName chunk) {
    this.source = source;
    this.chunk = chunk;
  }

  Lexeme next() {
    skipBlanksAndComments();
    text.setLength(0);
    int c = peek(0);
    if (c == END) {
      return new Lexeme(Token.EOF, Token.EOF.spelling, null, line);
    }
    if (isDigit(c) || (c == '.' && isDigit(peek(1)))) {
      return number();
    }
    if (isWordPart(c)) {
      while (isWordPart(peek(0))) {
        take();
      }
      return spelled(Token.NAME);
    }
    if (c == '"' || c == '\'') {
      return quotedString(c);
    }
    if (c == '[' && (peek(1) == '[' || peek(1) == '=')) {
      return longString();
    }
    if (c < ' ' || c == 127) {
      position++;
      return new Lexeme(Token.UNKNOWN, c == 0 ? "" : "char(" + c + ")", null, line);
    }
    take();
    if ((c == '=' || c == '<' || c == '>' || c == '~') && peek(0) == '=') {
      take();
    }
    while (c == '.' && peek(0) == '.' && text.length() < 3) {
      take();
    }
    return spelled(Token.UNKNOWN);
  }

  /** A syntax error at the scanner's line. {@code near} is empty if no token is to blame. */
  LuaError error(String message, String near) {
    String suffix = near.isEmpty() ? "" : " near '" + LuaString.of(near).toCString() + "'";
    return LuaError.withMessage(chunk.inSyntaxErrors() + ":" + line + ": " + message + suffix);
  }

  private Lexeme spelled(Token otherwise) {
    String spelling = text.toString();
    return new Lexeme(Token.spelled(spelling, otherwise), spelling, null, line);
  }

  private void skipBlanksAndComments() {
    while (true) {
      int c = peek(0);
      if (isLineBreak(c)) {
        skipLineBreak();
      } else if (NumberParser.isSpace(c)) {
        position++;
      } else if (c == '-' && peek(1) == '-') {
        position += 2;
        if (peek(0) == '[' && peek(1 + equalsSignsAhead()) == '[') {
          readLongBracket("unfinished long comment");
        } else {
          while (peek(0) != END && !isLineBreak(peek(0))) {
            position++;
          }
        }
      } else {
        return;
      }
    }
  }

  private Lexeme number() {
    while (isDigit(peek(0)) || peek(0) == '.') {
      take();
    }
    if (peek(0) == 'e' || peek(0) == 'E') {
      take();
      if (peek(0) == '+' || peek(0) == '-') {
        take();
      }
    }
    while (isWordPart(peek(0))) {
      take();
    }
    String spelling = text.toString();
    Double value = NumberParser.parse(spelling.getBytes(ISO_8859_1));
    if (value == null) {
      throw error("malformed number", spelling);
    }
    return new Lexeme(Token.NUMBER, spelling, value, line);
  }

  private Lexeme quotedString(int quote) {
    take();
    while (peek(0) != quote) {
      int c = peek(0);
      if (c == END || isLineBreak(c)) {
        throw error("unfinished string", c == END ? Token.EOF.spelling : text.toString());
      }
      if (c == '\\') {
        position++;
        readEscape();
      } else {
        take();
      }
    }
    take();
    return string(1);
  }

  private void readEscape() {
    int c = peek(0);
    if (isLineBreak(c)) {
      skipLineBreak();
      text.append('\n');
    } else if (isDigit(c)) {
      int code = 0;
      for (int digits = 0; digits < 3 && isDigit(peek(0)); digits++) {
        code = code * 10 + source[position++] - '0';
      }
      if (code > 255) {
        throw error("escape sequence too large", text.toString());
      }
      text.append((char) code);
    } else if (c != END) {
      int known = "abfnrtv".indexOf(c);
      text.append(known < 0 ? (char) c : "\007\b\f\n\r\t\013".charAt(known));
      position++;
    }
  }

  private Lexeme longString() {
    int level = equalsSignsAhead();
    if (peek(1 + level) != '[') {
      throw error("invalid long string delimiter", "[" + "=".repeat(level));
    }
    readLongBracket("unfinished long string");
    return string(level + 2);
  }

  private void readLongBracket(String unfinished) {
    int level = equalsSignsAhead();
    take(level + 2);
    if (isLineBreak(peek(0))) {
      skipLineBreak();
    }
    while (peek(0) != ']' || equalsSignsAhead() != level || peek(1 + level) != ']') {
      int c = peek(0);
      if (c == END) {
        throw error(unfinished, Token.EOF.spelling);
      }

      if (isLineBreak(c)) {
        skipLineBreak();
        text.append('\n');
      } else {
        take();
      }
    }
    take(level + 2);
  }

  private Lexeme string(int delimiterLength) {
    LuaString value =
        LuaString.of(text.substring(delimiterLength, text.length() - delimiterLength));
    return new Lexeme(Token.STRING, text.toString(), value, line);
  }

  private int equalsSignsAhead() {
    int count = 0;
    while (peek(1 + count) == '=') {
      count++;
    }
    return count;
  }

  private void skipLineBreak() {
    int first = source[position++];
    if (isLineBreak(peek(0)) && peek(0) != first) {
      position++;
    }
    line++;
  }

  private void take(int count) {
    for (int i = 0; i < count; i++) {
      take();
    }
  }

  private void take() {
    text.append((char) (source[position++] & 0xff));
  }

  private int peek(int ahead) {
    return position + ahead < source.length ? source[position + ahead] & 0xff : END;
  }

  private static boolean isLineBreak(int c) {
    return c == '\n' || c == '\r';
  }

  private static boolean isDigit(int c) {
    return c >= '0' && c <= '9';
  }

  private static boolean isWordPart(int c) {
    return isDigit(c) || c == '_' || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
  }
}
