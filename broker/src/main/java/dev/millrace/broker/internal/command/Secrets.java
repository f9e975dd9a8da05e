package dev.millrace.broker.internal.command;

import dev.millrace.broker.internal.bytes.Bytes;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.ToIntFunction;

/** Which of a command's arguments {@code MONITOR} and {@code SLOWLOG} must not show. */
@FunctionalInterface
public interface Secrets {
  Secrets NONE = (args, position) -> 0;

  /** How many of the arguments after this one are secret. The call may be malformed. */
  int countAfter(byte[][] args, int position);

  /** Every argument from {@code first} on. */
  static Secrets from(int first) {
    return (args, position) -> position == first - 1 ? args.length : 0;
  }

  /** The values of options. The function gives the number of secrets that follow a word. */
  static Secrets afterWords(ToIntFunction<byte[]> secretsAfter) {
    return (args, position) -> secretsAfter.applyAsInt(args[position]);
  }

  /** The arguments as they may be shown. */
  default List<byte[]> hide(byte[][] args) {
    List<byte[]> shown = new ArrayList<>(Arrays.asList(args));
    for (int position = 0; position < args.length; position++) {
      int last = Math.min(position + countAfter(args, position), args.length - 1);
      for (int secret = position + 1; secret <= last; secret++) {
        shown.set(secret, Bytes.of("(redacted)"));
      }
    }
    return shown;
  }
}
