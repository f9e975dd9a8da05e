package dev.millrace.broker.internal.handler.admin;

import dev.millrace.broker.internal.bytes.Bytes;
import dev.millrace.broker.internal.bytes.Glob;
import dev.millrace.broker.internal.command.Call;
import dev.millrace.broker.internal.reply.ErrorReply;
import dev.millrace.broker.internal.reply.ReplySink;
import java.util.List;
import java.util.Locale;
import java.util.function.Predicate;

/** Names that clients send, and the words of replies. */
final class Names {
  private static final int MAX_NAME_BYTES = 64 * 1024;

  private Names() {}

  static String mode(boolean isCluster) {
    return isCluster ? "cluster" : "standalone";
  }

  /** A huge argument is cut off, since no name is that long and converting it would copy it. */
  static String lowerCase(byte[] argument) {
    return Bytes.text(Bytes.abridge(argument, 0, argument.length, MAX_NAME_BYTES))
        .toLowerCase(Locale.ROOT);
  }

  static String of(Enum<?> constant) {
    return constant.name().toLowerCase(Locale.ROOT);
  }

  /** Tests lower-case names against a glob in any letter case. */
  static Predicate<String> matching(byte[] glob) {
    byte[] pattern = Bytes.of(lowerCase(glob));
    return name -> Glob.matches(pattern, Bytes.of(name));
  }

  /** A label for {@code CLIENT LIST}, where a space or line break would forge a field. */
  static String label(byte[] argument, String what) {
    for (byte letter : argument) {
      if (letter < '!' || letter > '~') {
        throw new ErrorReply(
            "ERR " + what + " cannot contain spaces, newlines or special characters.");
      }
    }
    return Bytes.text(argument);
  }

  /** Whether the argument is the first of the two keywords that it may be. */
  static boolean choice(Call call, int position, String first, String second) {
    if (!call.is(position, first) && !call.is(position, second)) {
      throw ErrorReply.syntax();
    }
    return call.is(position, first);
  }

  static ErrorReply unknownSubcommand(Call call) {
    return new ErrorReply(
        "ERR unknown subcommand or wrong number of arguments for '%s'. Try %s HELP."
            .formatted(Bytes.excerpt(call.arg(1)), call.text(0).toUpperCase(Locale.ROOT)));
  }

  static void writeSet(ReplySink reply, List<String> words) {
    reply.set(words.size());
    words.forEach(reply::simple);
  }

  static void writeField(ReplySink reply, String name, String value) {
    reply.bulk(name);
    reply.bulk(value);
  }

  static void writeField(ReplySink reply, String name, long value) {
    reply.bulk(name);
    reply.integer(value);
  }

  static void writeText(ReplySink reply, String text) {
    reply.verbatim("txt", Bytes.of(text));
  }
}
