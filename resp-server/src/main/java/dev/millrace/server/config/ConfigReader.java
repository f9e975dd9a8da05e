package dev.millrace.server.config;

import dev.millrace.broker.internal.bytes.Bytes;
import dev.millrace.broker.internal.config.ConfigText;
import dev.millrace.broker.internal.config.Directives;
import dev.millrace.broker.internal.config.PrimaryDirectives;
import dev.millrace.broker.internal.config.Setting;
import dev.millrace.broker.internal.config.Settings;
import java.io.IOException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.Map;

/**
 * Gathers directives into settings. A later one wins, except that {@code save} points and users add
 * up. No message shows a value: it may be secret.
 */
final class ConfigReader {
  private static final int MAX_FILES = 1000;
  private static final int MAX_INCLUDE_DEPTH = 16;

  /** These name a file that holds a password, which keeps it off the command line. */
  private static final Map<String, Setting<String>> SECRETS_BY_FILE_DIRECTIVE =
      Map.of(
          "requirepass-file",
          Directives.REQUIREPASS,
          "masterauth-file",
          PrimaryDirectives.PASSWORD);

  private final Settings settings;
  private int fileCount;
  private int depth;

  ConfigReader(Settings settings) {
    this.settings = settings;
  }

  void readFile(Path file) throws ConfigException {
    try {
      readLines(file.toString(), ConfigText.lines(file));
    } catch (IOException e) {
      throw unreadable(file.toString(), e);
    }
  }

  void readLines(String source, List<String> lines) throws ConfigException {
    for (int index = 0; index < lines.size(); index++) {
      String place = source + ", line " + (index + 1);
      List<String> words = ConfigText.words(lines.get(index));
      if (words == null) {
        throw new ConfigException(place, "unbalanced quotes");
      }
      if (!words.isEmpty()) {
        apply(place, words.get(0), words.subList(1, words.size()));
      }
    }
  }

  void apply(String place, String name, List<String> values) throws ConfigException {
    Setting<String> secret = SECRETS_BY_FILE_DIRECTIVE.get(name.toLowerCase(Locale.ROOT));
    Setting<?> setting = secret != null ? secret : Directives.find(name);
    // What follows an equals sign or a no-break space is a value, which an error must not show.
    String bareName = name.split("[^\\w.-]", 2)[0];
    String shownName = "'" + Bytes.excerpt(Bytes.of(bareName), 80) + "'";
    if (!bareName.equals(name)) {
      throw new ConfigException(
          place,
          bareName.isEmpty()
              ? "expected a directive, or # for a comment; is there an invisible character?"
              : "expected a plain space after " + shownName);
    }
    if (setting == null && !name.equalsIgnoreCase("include")) {
      throw new ConfigException(place, "unknown directive " + shownName);
    }
    if (values.isEmpty() || (values.size() > 1 && (setting == null || !setting.takesList()))) {
      throw new ConfigException(
          place, "wrong number of arguments for " + shownName + commentHint(values));
    }
    // A password among a user's rules may hold spaces.
    boolean quotes =
        setting != null && Directives.isRepeated(setting) && !values.equals(List.of(""));
    String text =
        String.join(" ", quotes ? values.stream().map(ConfigText::quote).toList() : values);
    try {
      if (setting == null) {
        include(place, Path.of(ConfigText.decode(text)));
      } else {
        set(setting, secret == null ? text : readSecret(place, Path.of(ConfigText.decode(text))));
      }
    } catch (IllegalArgumentException e) {
      throw new ConfigException(place, shownName + ": " + e.getMessage() + commentHint(values));
    }
  }

  static ConfigException unreadable(String source, IOException failure) {
    return new ConfigException(source, "cannot be read: " + ConfigText.cause(failure));
  }

  private static String readSecret(String place, Path file) throws ConfigException {
    try {
      List<String> lines = ConfigText.lines(file);
      // An empty password would leave the server open.
      if (lines.size() != 1 || lines.get(0).isEmpty()) {
        throw new ConfigException(place, file + " must hold a password, on one line");
      }
      return lines.get(0);
    } catch (IOException e) {
      throw unreadable(place + ": " + file, e);
    }
  }

  private static String commentHint(List<String> values) {
    return values.stream().skip(1).anyMatch(word -> word.startsWith("#"))
        ? "; a comment needs a line of its own"
        : "";
  }

  private void set(Setting<?> setting, String text) {
    boolean adds = setting == Directives.SAVE && settings.isGiven(setting) && !text.isEmpty();
    settings.set(setting, adds ? settings.text(setting) + " " + text : text);
  }

  private void include(String place, Path pattern) throws ConfigException {
    depth++;
    try {
      for (Path file : matches(pattern)) {
        if (depth > MAX_INCLUDE_DEPTH || ++fileCount > MAX_FILES) {
          throw new ConfigException(place, "too many includes; does a file include itself?");
        }
        readLines(file.toString(), ConfigText.lines(file));
      }
    } catch (IOException e) {
      throw unreadable(place + ": " + pattern, e);
    }
    depth--;
  }

  /** The files that a path names, with wildcards in its last part, in order. */
  private static List<Path> matches(Path pattern) throws IOException {
    String name = String.valueOf(pattern.getFileName());
    if (name.chars().noneMatch(letter -> "*?[".indexOf(letter) >= 0)) {
      return List.of(pattern);
    }
    List<Path> files = new ArrayList<>();
    try (DirectoryStream<Path> found = Files.newDirectoryStream(pattern.resolveSibling(""), name)) {
      found.forEach(files::add);
    }
    Collections.sort(files);
    return files;
  }
}
