package dev.millrace.compat.fuzz;

import dev.millrace.broker.internal.bytes.Bytes;
import dev.millrace.broker.internal.bytes.InlineArguments;
import dev.millrace.broker.internal.config.Directives;
import dev.millrace.broker.internal.config.Setting;
import dev.millrace.broker.internal.config.Settings;
import dev.millrace.server.config.CommandLine;
import dev.millrace.server.config.ConfigException;
import dev.millrace.server.config.ConfigRewriter;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;

/** A configuration file is refused, or gives settings that survive {@code CONFIG REWRITE}. */
public final class ConfigTarget {
  private static final Path FILE = Scratch.directory().resolve("redis.conf");

  private ConfigTarget() {}

  public static void fuzzerTestOneInput(byte[] input) throws IOException, ConfigException {
    // A generated path could name any file or device on this machine.
    if (Bytes.text(input).lines().anyMatch(ConfigTarget::mayInclude)) {
      return;
    }
    Files.write(FILE, input);
    Settings settings;
    try {
      settings = read();
    } catch (ConfigException refused) {
      return;
    }
    ConfigRewriter.rewrite(FILE, settings);
    Settings again = read();
    for (Setting<?> setting : Directives.all()) {
      if (!settings.text(setting).equals(again.text(setting))) {
        throw new AssertionError("the rewrite changed " + setting.name());
      }
    }
  }

  private static Settings read() throws ConfigException {
    return CommandLine.parse(List.of(FILE.toString()), InputStream.nullInputStream()).settings();
  }

  private static boolean mayInclude(String line) {
    List<byte[]> words = InlineArguments.split(Bytes.of(line));
    return words != null
        && words.stream()
            .anyMatch(word -> Bytes.text(word).toLowerCase(Locale.ROOT).contains("include"));
  }
}
