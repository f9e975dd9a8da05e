package dev.millrace.broker.internal.lua.codec;

import dev.millrace.broker.internal.lua.runtime.Arguments;
import dev.millrace.broker.internal.lua.runtime.LuaState;
import org.jspecify.annotations.Nullable;

/** Walks the fields of a {@code struct} format, with the sizes and byte order of x86-64. */
final class StructFormat {
  private static final int MAX_INTEGER_BYTES = 32;
  private static final int NATIVE_ALIGNMENT = 8;

  /** The letter of the current field. */
  char option;

  /** Its size in bytes, or 0 if the data decides. */
  int size;

  boolean bigEndian;

  private final LuaState state;
  private final byte[] format;
  private int position;
  private int alignment = 1;

  StructFormat(LuaState state, @Nullable Object format) {
    this.state = state;
    this.format = Arguments.string(state, format, 1).bytes();
  }

  /** Moves to the next field, obeying the settings on the way. Returns false at the end. */
  boolean next() {
    while (peek() != 0) {
      state.work(1);
      option = (char) (format[position++] & 0xff);
      switch (option) {
        case ' ' -> {}
        case '<', '>' -> bigEndian = option == '>';
        case '!' -> {
          alignment = number(NATIVE_ALIGNMENT);
          if (Integer.bitCount(alignment) != 1) {
            throw state.error("alignment " + alignment + " is not a power of 2");
          }
        }
        default -> {
          size = fieldSize();
          return true;
        }
      }
    }
    return false;
  }

  /** The bytes to skip before the current field, if it would otherwise begin at this offset. */
  int padding(long offset) {
    int unit = Math.min(size, alignment);
    return size == 0 || option == 'c' ? 0 : (unit - (int) (offset & (unit - 1))) & (unit - 1);
  }

  private int fieldSize() {
    return switch (option) {
      case 'b', 'B', 'x' -> 1;
      case 'h', 'H' -> 2;
      case 'f' -> 4;
      case 'l', 'L', 'T', 'd' -> 8;
      case 's' -> 0;
      case 'c' -> number(1);
      case 'i', 'I' -> {
        int bytes = number(4);
        if (bytes > MAX_INTEGER_BYTES) {
          throw state.error(
              "integral size " + bytes + " is larger than limit of " + MAX_INTEGER_BYTES);
        }
        yield bytes;
      }
      default -> throw Arguments.bad(state, 1, "invalid format option '" + option + "'");
    };
  }

  private int number(int ifAbsent) {
    long value = Character.isDigit(peek()) ? 0 : ifAbsent;
    while (Character.isDigit(peek())) {
      value = value * 10 + format[position++] - '0';
      if (value > Integer.MAX_VALUE) {
        throw state.error("integral size overflow");
      }
    }
    return (int) value;
  }

  private int peek() {
    return position < format.length ? format[position] & 0xff : 0;
  }
}
