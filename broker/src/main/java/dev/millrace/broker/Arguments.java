package dev.millrace.broker;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.broker.internal.bytes.Doubles;
import dev.millrace.broker.internal.bytes.Longs;

/** Turns Java values into a command's arguments, which the engine may keep. */
final class Arguments {
  private Arguments() {}

  static byte[][] of(String command, Object[] arguments) {
    byte[][] args = new byte[arguments.length + 1][];
    args[0] = command.getBytes(UTF_8);
    for (int i = 0; i < arguments.length; i++) {
      args[i + 1] = encode(arguments[i], command, i + 1);
    }
    return args;
  }

  private static byte[] encode(Object argument, String command, int position) {
    if (argument instanceof String text) {
      return text.getBytes(UTF_8);
    }
    if (argument instanceof byte[] bytes) {
      return bytes.clone();
    }
    if (argument instanceof Long || argument instanceof Integer) {
      return Longs.format(((Number) argument).longValue());
    }
    if (argument instanceof Double number) {
      return Doubles.format(number);
    }
    if (argument instanceof Number || argument instanceof CharSequence) {
      return argument.toString().getBytes(UTF_8);
    }
    throw new IllegalArgumentException(
        "argument %d of %s must be text, a byte array or a number, not %s"
            .formatted(position, command, argument == null ? null : argument.getClass().getName()));
  }
}
