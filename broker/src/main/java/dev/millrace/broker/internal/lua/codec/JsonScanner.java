package dev.millrace.broker.internal.lua.codec;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.broker.internal.lua.value.ByteBuilder;
import dev.millrace.broker.internal.lua.value.LuaUserdata;
import dev.millrace.broker.internal.lua.value.MemoryBudget;
import dev.millrace.broker.internal.lua.value.NumberParser;
import java.util.HexFormat;

/** Cuts JSON into tokens, as leniently as cjson does. A zero byte ends the text. */
final class JsonScanner {
  /** The kinds of token, under the names that error messages give them. */
  enum Kind {
    T_OBJ_BEGIN,
    T_OBJ_END,
    T_ARR_BEGIN,
    T_ARR_END,
    T_STRING,
    T_NUMBER,
    T_BOOLEAN,
    T_NULL,
    T_COLON,
    T_COMMA,
    T_END,
    T_ERROR
  }

  static final String ESCAPED = "\"\\/\b\t\n\f\r";
  static final String ESCAPE_LETTERS = "\"\\/btnfr";

  private final byte[] text;
  private final MemoryBudget memory;
  private final NumberParser numbers;
  private final boolean lenientNumbers;
  private int position;
  private int tokenStart;
  private Kind kind = Kind.T_END;
  private Object value = LuaUserdata.NULL;

  JsonScanner(byte[] text, MemoryBudget memory, boolean lenientNumbers) {
    this.text = text;
    this.memory = memory;
    this.numbers = new NumberParser(text);
    this.lenientNumbers = lenientNumbers;
  }

  Kind kind() {
    return kind;
  }

  /** The Lua value of a scalar token. */
  Object value() {
    return value;
  }

  int position() {
    return position;
  }

  /** The current token and its place, for an error message. */
  String describe() {
    return (kind == Kind.T_ERROR ? value : kind) + " at character " + (tokenStart + 1);
  }

  Kind next() {
    int c = at(position);
    while (c == ' ' || c == '\t' || c == '\n' || c == '\r') {
      c = at(++position);
    }
    tokenStart = position++;
    kind =
        switch (c) {
          case '{' -> Kind.T_OBJ_BEGIN;
          case '}' -> Kind.T_OBJ_END;
          case '[' -> Kind.T_ARR_BEGIN;
          case ']' -> Kind.T_ARR_END;
          case ':' -> Kind.T_COLON;
          case ',' -> Kind.T_COMMA;
          case 0 -> Kind.T_END;
          case '"' -> string();
          default -> scalar(c);
        };
    return kind;
  }

  private Kind scalar(int c) {
    if (c == '-' || isDigit(c)) {
      return lenientNumbers || !isOutsideJson() ? number() : error("invalid number", tokenStart);
    }
    if (takeWord("true") || takeWord("false")) {
      value = c == 't';
      return Kind.T_BOOLEAN;
    }
    if (takeWord("null")) {
      value = LuaUserdata.NULL;
      return Kind.T_NULL;
    }
    return lenientNumbers && isOutsideJson() ? number() : error("invalid token", tokenStart);
  }

  /** Whether the token begins like a number that C can read and JSON forbids. */
  private boolean isOutsideJson() {
    int first = at(tokenStart) == '-' ? tokenStart + 1 : tokenStart;
    if (at(first) == '0') {
      return (at(first + 1) | 0x20) == 'x' || isDigit(at(first + 1));
    }
    return at(tokenStart) == '+' || numbers.hasWord(first, "inf") || numbers.hasWord(first, "nan");
  }

  private Kind number() {
    value = numbers.read(tokenStart);
    position = numbers.end();
    return position > tokenStart ? Kind.T_NUMBER : error("invalid number", tokenStart);
  }

  private boolean takeWord(String word) {
    for (int i = 0; i < word.length(); i++) {
      if (at(tokenStart + i) != word.charAt(i)) {
        return false;
      }
    }
    position = tokenStart + word.length();
    return true;
  }

  private Kind string() {
    ByteBuilder unescaped = null;
    int copied = position;
    for (int c = at(position); c != '"'; c = at(position)) {
      if (c == 0) {
        return error("unexpected end of string", position);
      }
      if (c != '\\') {
        position++;
        continue;
      }
      if (unescaped == null) {
        unescaped = new ByteBuilder(memory);
      }
      unescaped.append(text, copied, position);
      int known = ESCAPE_LETTERS.indexOf(at(position + 1));
      if (known >= 0) {
        unescaped.append(ESCAPED.charAt(known));
        position += 2;
      } else if (at(position + 1) != 'u') {
        return error("invalid escape code", position);
      } else if (!takeUnicodeEscape(unescaped)) {
        return error("invalid unicode escape code", position);
      }
      copied = position;
    }
    if (unescaped != null) {
      unescaped.append(text, copied, position);
    }
    value = unescaped == null ? memory.copy(text, copied, position) : unescaped.build();
    position++;
    return Kind.T_STRING;
  }

  private boolean takeUnicodeEscape(ByteBuilder out) {
    int codePoint = codeUnitAt(position);
    if (codePoint < 0) {
      return false;
    }
    if (Character.isSurrogate((char) codePoint)) {
      int low = codeUnitAt(position + 6);
      if (low < 0 || !Character.isSurrogatePair((char) codePoint, (char) low)) {
        return false;
      }
      codePoint = Character.toCodePoint((char) codePoint, (char) low);
      position += 6;
    }
    out.append(Character.toString(codePoint).getBytes(UTF_8));
    position += 6;
    return true;
  }

  /** The value of the six-byte escape at this offset, or -1. */
  private int codeUnitAt(int offset) {
    int unit = at(offset) == '\\' && at(offset + 1) == 'u' ? 0 : -1;
    for (int i = offset + 2; i < offset + 6 && unit >= 0; i++) {
      unit = HexFormat.isHexDigit(at(i)) ? unit * 16 + HexFormat.fromHexDigit(at(i)) : -1;
    }
    return unit;
  }

  private Kind error(String problem, int offset) {
    value = problem;
    tokenStart = offset;
    return Kind.T_ERROR;
  }

  private static boolean isDigit(int c) {
    return c >= '0' && c <= '9';
  }

  private int at(int offset) {
    return offset < text.length ? text[offset] & 0xff : 0;
  }
}
