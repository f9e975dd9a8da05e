package dev.millrace.server.config;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.broker.internal.bytes.Bytes;
import dev.millrace.broker.internal.config.ConfigText;
import dev.millrace.broker.internal.config.Directives;
import dev.millrace.broker.internal.config.Settings;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What {@code [redis.conf] [-] [--directive VALUE...]} asks for.
 *
 * @param configFile an absolute path
 */
public record CommandLine(@Nullable Path configFile, Settings settings) {
  private static final String PLACE = "command line";
  private static final String STANDARD_INPUT = "-";

  /**
   * Reads the file, then standard input if the first or last argument is a dash, then the flags.
   */
  public static CommandLine parse(List<String> arguments, InputStream standardInput)
      throws ConfigException {
    Deque<String> rest = new ArrayDeque<>(arguments);
    Settings settings = new Settings();
    ConfigReader reader = new ConfigReader(settings);
    Path file = null;
    if (!rest.isEmpty() && !rest.getFirst().startsWith("-")) {
      file = Path.of(rest.removeFirst()).toAbsolutePath().normalize();
      reader.readFile(file);
    }
    if (STANDARD_INPUT.equals(rest.peekFirst()) || STANDARD_INPUT.equals(rest.peekLast())) {
      rest.remove(STANDARD_INPUT);
      try {
        reader.readLines("standard input", ConfigText.lines(standardInput));
      } catch (IOException e) {
        throw ConfigReader.unreadable("standard input", e);
      }
    }
    while (!rest.isEmpty()) {
      readFlag(rest, reader);
    }
    return new CommandLine(file, settings);
  }

  private static void readFlag(Deque<String> rest, ConfigReader reader) throws ConfigException {
    String flag = take(rest);
    // A flag may carry its values in the same argument, as in "--port 7000".
    List<String> words = flag.startsWith("--") ? ConfigText.words(flag.substring(2)) : null;
    if (words == null || words.isEmpty()) {
      throw new ConfigException(
          PLACE, "expected --directive VALUE after the file name; see --help");
    }
    String name = words.get(0);
    boolean isSave = Directives.find(name) == Directives.SAVE;
    List<String> values = new ArrayList<>(words.subList(1, words.size()));
    // The first value may look like a flag, as a password can. Only --save may stand alone.
    while (!rest.isEmpty()
        && (!rest.getFirst().startsWith("--") || (values.isEmpty() && !isSave))) {
      values.add(take(rest));
    }
    reader.apply(PLACE, name, isSave && values.isEmpty() ? List.of("") : values);
  }

  private static String take(Deque<String> rest) throws ConfigException {
    if (rest.getFirst().indexOf('\uFFFD') >= 0) {
      throw new ConfigException(
          PLACE, "an argument is not text in this locale; set LC_ALL=C.UTF-8, or use a file");
    }
    return Bytes.text(rest.removeFirst().getBytes(UTF_8));
  }
}
