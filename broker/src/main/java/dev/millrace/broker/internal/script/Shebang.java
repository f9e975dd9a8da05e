package dev.millrace.broker.internal.script;

import dev.millrace.broker.internal.bytes.Bytes;
import dev.millrace.broker.internal.bytes.InlineArguments;
import dev.millrace.broker.internal.reply.ErrorReply;
import java.util.Arrays;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Reads the line that starts with {@code #!} at the top of a script or library. */
final class Shebang {
  private static final String FLAGS = "flags=";
  private static final String NAME = "name=";

  private Shebang() {}

  /** The Lua code alone. It keeps the shebang's line break, so that line numbers hold. */
  static byte[] strip(byte[] source) {
    return isPresent(source)
        ? Arrays.copyOfRange(source, lineLength(source), source.length)
        : source;
  }

  /** A script's flags, or null if it has no shebang. */
  static @Nullable Set<ScriptFlag> scriptFlags(byte[] source) {
    if (!isPresent(source)) {
      return null;
    }
    List<String> words = words(source, "script shebang", "engine in script shebang");
    if (!words.get(0).equals("#!lua")) {
      throw new ErrorReply("ERR Unexpected engine in script shebang: " + words.get(0));
    }
    Set<ScriptFlag> flags = EnumSet.noneOf(ScriptFlag.class);
    for (String option : words.subList(1, words.size())) {
      if (!option.startsWith(FLAGS)) {
        throw new ErrorReply("ERR Unknown lua shebang option: " + option);
      }
      if (!option.equals(FLAGS)) {
        for (String word : option.substring(FLAGS.length()).split(",", -1)) {
          flags.add(flag(word));
        }
      }
    }
    return flags;
  }

  static String libraryName(byte[] source) {
    if (!isPresent(source)) {
      throw new ErrorReply("ERR Missing library metadata");
    }
    List<String> words = words(source, "library metadata", "library metadata");
    String name = null;
    for (String option : words.subList(1, words.size())) {
      if (!option.regionMatches(true, 0, NAME, 0, NAME.length())) {
        throw new ErrorReply("ERR Invalid metadata value given: " + option);
      }
      if (name != null) {
        throw new ErrorReply("ERR Invalid metadata value, name argument was given multiple times");
      }
      name = option.substring(NAME.length());
    }
    if (name == null) {
      throw new ErrorReply("ERR Library name was not given");
    }
    if (!FunctionLibrary.isValidName(name)) {
      throw new ErrorReply(FunctionLibrary.INVALID_NAME);
    }
    String engine = words.get(0).substring("#!".length());
    if (!engine.equalsIgnoreCase("lua")) {
      throw new ErrorReply("ERR Engine '" + engine + "' not found");
    }
    return name;
  }

  private static ScriptFlag flag(String word) {
    ScriptFlag flag = ScriptFlag.find(word);
    if (flag == null) {
      throw new ErrorReply("ERR Unexpected flag in script shebang: " + word);
    }
    return flag;
  }

  private static List<String> words(byte[] source, String ifEndless, String ifBadlyQuoted) {
    int length = lineLength(source);
    if (length == source.length) {
      throw new ErrorReply("ERR Invalid " + ifEndless);
    }
    List<byte[]> words = InlineArguments.split(Arrays.copyOf(source, length));
    if (words == null) {
      throw new ErrorReply("ERR Invalid " + ifBadlyQuoted);
    }
    return words.stream().map(Bytes::text).toList();
  }

  private static boolean isPresent(byte[] source) {
    return source.length >= 2 && source[0] == '#' && source[1] == '!';
  }

  private static int lineLength(byte[] source) {
    int length = 0;
    while (length < source.length && source[length] != '\n') {
      length++;
    }
    return length;
  }
}
