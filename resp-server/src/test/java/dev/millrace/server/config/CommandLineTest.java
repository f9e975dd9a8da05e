package dev.millrace.server.config;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.broker.internal.config.Directives;
import dev.millrace.broker.internal.config.Settings;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.Chars;
import net.jqwik.api.constraints.IntRange;
import net.jqwik.api.constraints.StringLength;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class CommandLineTest {
  @TempDir Path directory;

  @Test
  void readsAFileAsEditorsSaveIt() throws Exception {
    Settings settings =
        read(
            "\uFEFFPORT 7000\r\n\r\n  # it's a comment\r\n\tRequirePass \"a b\\x41\"\r\nAPPENDONLY No");
    assertThat(settings.port()).isEqualTo(7000);
    assertThat(settings.get(Directives.REQUIREPASS)).isEqualTo("a bA");
    assertThat(settings.get(Directives.APPENDONLY)).isFalse();
  }

  @Test
  void flagsFollowTheFileAndItsIncludes() throws Exception {
    Files.writeString(directory.resolve("1.part"), "timeout 1\nmaxclients 5\nsave 10 1");
    Files.writeString(directory.resolve("2.part"), "timeout 2\nport 1");
    Settings settings =
        read(
            "include '" + directory + "/*.part'",
            "--port",
            "2",
            "--save 20 2",
            "--requirepass",
            "--x",
            "--bind",
            "::1",
            "-127.0.0.1");
    assertThat(
            Stream.of("timeout", "maxclients", "port", "save", "requirepass", "bind")
                .map(name -> settings.text(Directives.find(name))))
        .containsExactly("2", "5", "2", "10 1 20 2", "--x", "::1 -127.0.0.1");
  }

  @Test
  void onlyBothSwitchesMeanMemoryOnly() throws Exception {
    assertThat(read("appendonly no").isDurable()).isTrue();
    assertThat(read("save ''").isDurable()).isTrue();
    assertThat(read("save 1 1", "--save", "--appendonly", "no").isDurable()).isFalse();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          requirepas secret          | unknown directive 'requirepas'
          requirepass secret phrase  | wrong number of arguments
          requirepass "secret        | unbalanced quotes
          requirepass=secret         | a plain space after 'requirepass'
          requirepass\u00a0secret    | a plain space after 'requirepass'
          \uFEFFrequirepass secret   | invisible character
          port 7000 # secret         | a comment needs a line of its own
          save 60 1 # secret         | a comment needs a line of its own
          port secret                | integer
          rename-command CONFIG secret x | its new name
          loadmodule /opt/secret.so  | does not support
          requirepass-file no-such   | no such file
          syslog-enabled yes         | does not support
          include no-such-file       | no such file
          """)
  void anErrorNamesItsLineAndShowsNoValue(String line, String cause) {
    assertThatThrownBy(() -> read("port 1\n" + line))
        .hasMessageContainingAll("redis.conf, line 2", cause)
        .hasMessageNotContaining("secret");
  }

  @Test
  void aPasswordComesFromAFileOfOneLine() throws Exception {
    Path secret = Files.writeString(directory.resolve("password"), "two \"words\n");
    assertThat(read("", "--requirepass-file", secret.toString()).get(Directives.REQUIREPASS))
        .isEqualTo("two \"words");
    for (String text : new String[] {"", "\n", "a\nb"}) {
      Files.writeString(secret, text);
      assertThatThrownBy(() -> read("requirepass-file '" + secret + "'"))
          .hasMessageContaining("must hold a password");
    }
  }

  @Test
  void rewritingLeavesRenamingsAndModulesAlone() throws Exception {
    String text = "rename-command KEYS \"\"\nrename-command CONFIG c\nloadmodule /m/rejson.so\n";
    Settings settings = read(text);
    ConfigRewriter.rewrite(file(), settings);
    assertThat(file()).hasContent(text);
  }

  @Test
  void refusesACycleAndUtf16() throws IOException {
    assertThatThrownBy(() -> read("include '" + file() + "'"))
        .hasMessageContaining("include itself");
    Files.writeString(file(), "port 1", StandardCharsets.UTF_16);
    assertThatThrownBy(() -> parse(file().toString())).hasMessageContaining("UTF-16");
  }

  @Test
  void rewritingKeepsCommentsAndReadsBackTheSame() throws Exception {
    Path included = Files.writeString(directory.resolve("more.conf"), "timeout 3\nsave 9 9");
    Settings settings = read("# mine\ntimeout 1\ninclude '" + included + "'\nsave 1 1\nsave 2 2");
    settings.set(Directives.TIMEOUT, "7");
    settings.set(Directives.REQUIREPASS, "\"\nlogfile x\n\u00ff\0");
    ConfigRewriter.rewrite(file(), settings);
    String once = Files.readString(file());
    Settings reread = parse(file().toString());
    assertThat(Directives.all())
        .allSatisfy(setting -> assertThat(reread.text(setting)).isEqualTo(settings.text(setting)));
    ConfigRewriter.rewrite(file(), reread);
    assertThat(Files.readString(file())).startsWith("# mine\n").isEqualTo(once);
  }

  @Test
  void everyDefaultCanBeWrittenAndReadBack() throws Exception {
    Settings settings = read("");
    Directives.all().forEach(setting -> settings.set(setting, settings.text(setting)));
    ConfigRewriter.rewrite(file(), settings);
    Settings reread = parse(file().toString());
    assertThat(Directives.all())
        .allSatisfy(setting -> assertThat(reread.text(setting)).isEqualTo(settings.text(setting)));
  }

  @Property(tries = 3000, seed = "1")
  void anyValueIsTakenOrRefusedInOneLine(
      @ForAll @IntRange(max = 1000) int which,
      @ForAll
          @Chars({'0', '1', '9', '-', '.', ' ', 'k', 'b', '"', '\'', '\\', 'x', '\n'})
          @StringLength(max = 24)
          String value) {
    String line = Directives.all().get(which % Directives.all().size()).name() + " " + value;
    try {
      CommandLine.parse(List.of("-"), new ByteArrayInputStream(line.getBytes(UTF_8)));
    } catch (ConfigException e) {
      assertThat(e.getMessage()).startsWith("standard input, line ").hasLineCount(1);
    }
  }

  private Path file() {
    return directory.resolve("redis.conf");
  }

  private Settings read(String text, String... flags) throws IOException, ConfigException {
    Files.writeString(file(), text);
    return parse(
        Stream.concat(Stream.of(file().toString()), Stream.of(flags)).toArray(String[]::new));
  }

  private static Settings parse(String... arguments) throws ConfigException {
    return CommandLine.parse(List.of(arguments), InputStream.nullInputStream()).settings();
  }
}
