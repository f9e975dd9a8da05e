package dev.millrace.broker.internal.lua.library;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.millrace.broker.internal.lua.runtime.Arguments;
import dev.millrace.broker.internal.lua.runtime.LuaState;
import dev.millrace.broker.internal.lua.runtime.Results;
import dev.millrace.broker.internal.lua.value.ByteBuilder;
import dev.millrace.broker.internal.lua.value.LuaString;
import dev.millrace.broker.internal.lua.value.NumberFormat;
import dev.millrace.broker.internal.lua.value.NumberParser;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** One call of {@code string.format}, which follows C's {@code printf}. */
final class StringFormatter {
  private static final String FLAGS = "-+ #0";

  /**
   * Lua copies a string at least this long as it is, zero bytes and all, unless it has a precision.
   */
  private static final int VERBATIM_LENGTH = 100;

  private final LuaState state;
  private final @Nullable Object[] arguments;
  private final byte[] template;
  private final ByteBuilder out;
  private int position;
  private int argumentsUsed = 1;

  private int flags;
  private int width;
  private int precision;

  StringFormatter(LuaState state, @Nullable Object[] arguments) {
    this.state = state;
    this.arguments = arguments;
    this.template = Arguments.string(state, Results.at(arguments, 0), 1).bytes();
    this.out = new ByteBuilder(state.memory());
  }

  LuaString format() {
    while (position < template.length) {
      byte c = template[position++];
      if (c != '%') {
        out.append(c);
      } else if (peek() == '%') {
        out.append(template[position++]);
      } else {
        if (++argumentsUsed > arguments.length) {
          throw Arguments.bad(state, argumentsUsed, "no value");
        }
        readSpecification();
        char conversion = (char) peek();
        position++;
        convert(conversion, arguments[argumentsUsed - 1]);
      }
    }
    state.workOnBytes(out.length());
    return out.build();
  }

  private void readSpecification() {
    int start = position;
    for (flags = 0; FLAGS.indexOf(peek()) >= 0; position++) {
      flags |= 1 << FLAGS.indexOf(peek());
    }
    if (position - start > FLAGS.length()) {
      throw state.error("invalid format (repeated flags)");
    }
    width = readTwoDigits();
    precision = -1;
    if (peek() == '.') {
      position++;
      precision = readTwoDigits();
    }
    if (Character.isDigit(peek())) {
      throw state.error("invalid format (width or precision too long)");
    }
  }

  private int readTwoDigits() {
    int value = 0;
    for (int i = 0; i < 2 && Character.isDigit(peek()); i++) {
      value = value * 10 + template[position++] - '0';
    }
    return value;
  }

  private void convert(char conversion, @Nullable Object value) {
    switch (conversion) {
      case 'd', 'i' -> {
        long number = Arguments.wideInteger(state, value, argumentsUsed);
        pad(
            sign(number < 0),
            withPrecision(Long.toString(number).substring(number < 0 ? 1 : 0)),
            precision < 0);
      }
      case 'o', 'u', 'x', 'X' ->
          unsigned(
              conversion,
              NumberParser.truncateUnsigned(Arguments.number(state, value, argumentsUsed)));
      case 'e', 'E', 'f', 'g', 'G' ->
          floating(conversion, Arguments.number(state, value, argumentsUsed));
      case 'c' -> {
        double code = Arguments.number(state, value, argumentsUsed);
        char character = (char) (Math.abs(code) < 0x1p31 ? (int) code & 0xff : 0);
        // A zero byte ends C's output, leaving only the padding before it.
        if (character != 0) {
          pad("", String.valueOf(character), false);
        } else if (!has('-')) {
          out.repeat(' ', width - 1);
        }
      }
      case 's' -> string(Arguments.string(state, value, argumentsUsed));
      case 'q' -> quoted(Arguments.string(state, value, argumentsUsed).bytes());
      default ->
          throw state.error(
              "invalid option '%" + (conversion == 0 ? "" : conversion) + "' to 'format'");
    }
  }

  private void unsigned(char conversion, long number) {
    String digits =
        withPrecision(
            Long.toUnsignedString(number, conversion == 'o' ? 8 : conversion == 'u' ? 10 : 16));
    if (conversion == 'o' && has('#') && !digits.startsWith("0")) {
      digits = "0" + digits;
    }
    boolean prefixed = has('#') && number != 0 && (conversion == 'x' || conversion == 'X');
    pad(prefixed ? "0" + conversion : "", inCaseOf(conversion, digits), precision < 0);
  }

  private void floating(char conversion, double number) {
    String text =
        NumberFormat.format(
            number, Character.toLowerCase(conversion), precision < 0 ? 6 : precision, has('#'));
    boolean negative = text.startsWith("-");
    pad(
        sign(negative),
        inCaseOf(conversion, negative ? text.substring(1) : text),
        Double.isFinite(number));
  }

  private void string(LuaString value) {
    if (precision < 0 && value.length() >= VERBATIM_LENGTH) {
      out.append(value.bytes());
      return;
    }
    int limit = precision < 0 ? value.length() : Math.min(precision, value.length());
    int length = 0;
    while (length < limit && value.bytes()[length] != 0) {
      length++;
    }
    pad("", new String(value.bytes(), 0, length, ISO_8859_1), false);
  }

  private void quoted(byte[] text) {
    out.append('"');
    for (byte c : text) {
      if (c == '\r' || c == 0) {
        out.append(c == 0 ? "\\000" : "\\r");
      } else {
        if (c == '"' || c == '\\' || c == '\n') {
          out.append('\\');
        }
        out.append(c);
      }
    }
    out.append('"');
  }

  private String withPrecision(String digits) {
    if (precision == 0 && digits.equals("0")) {
      return "";
    }
    return precision > digits.length() ? "0".repeat(precision - digits.length()) + digits : digits;
  }

  private String sign(boolean negative) {
    return negative ? "-" : has('+') ? "+" : has(' ') ? " " : "";
  }

  private static String inCaseOf(char conversion, String text) {
    return Character.isUpperCase(conversion) ? text.toUpperCase(Locale.ROOT) : text;
  }

  private void pad(String prefix, String body, boolean zerosAllowed) {
    int padding = width - prefix.length() - body.length();
    boolean zeros = zerosAllowed && has('0') && !has('-');
    out.repeat(' ', zeros || has('-') ? 0 : padding);
    out.append(prefix);
    out.repeat('0', zeros ? padding : 0);
    out.append(body);
    out.repeat(' ', has('-') ? padding : 0);
  }

  private boolean has(char flag) {
    return (flags & (1 << FLAGS.indexOf(flag))) != 0;
  }

  private int peek() {
    return position < template.length ? template[position] & 0xff : 0;
  }
}
