package dev.millrace.docs;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.File;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import javax.tools.ToolProvider;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * Runs the {@code java} blocks of each page, in order, in a JVM of their own. What they print must
 * be what their {@code // prints} comments say. Imports hold for the whole page, and the JDK's
 * common packages need none.
 */
class JavaExamplesTest {
  private static final Pattern BLOCK = Pattern.compile("```java\n(.*?)```", Pattern.DOTALL);
  private static final Pattern IMPORT = Pattern.compile("^import .*;$", Pattern.MULTILINE);
  private static final Pattern PRINTS = Pattern.compile("// prints (.*)");
  private static final String CLASS_PATH = System.getProperty("java.class.path");
  private static final String PROGRAM =
      """
      import java.nio.file.*; import java.time.*; import java.util.*; import java.util.concurrent.*;
      %s
      class Examples { public static void main(String[] args) throws Exception { %s } }
      """;

  static List<Path> pages() throws IOException {
    List<Path> pages = new ArrayList<>();
    try (Stream<Path> docs = Files.list(Path.of("../docs"))) {
      for (Path page : Stream.concat(Stream.of(Path.of("../README.md")), docs.sorted()).toList()) {
        if (page.toString().endsWith(".md") && BLOCK.matcher(Files.readString(page)).find()) {
          pages.add(page);
        }
      }
    }
    return pages;
  }

  @ParameterizedTest
  @MethodSource("pages")
  void printWhatTheySay(Path page, @TempDir Path directory) throws Exception {
    String blocks =
        BLOCK
            .matcher(Files.readString(page))
            .results()
            .map(block -> "{\n" + block.group(1) + "}\n")
            .collect(joining());
    String imports = IMPORT.matcher(blocks).results().map(line -> line.group()).collect(joining());
    Path source =
        Files.writeString(
            directory.resolve("Examples.java"),
            PROGRAM.formatted(imports, IMPORT.matcher(blocks).replaceAll("")));

    assertThat(
            ToolProvider.getSystemJavaCompiler()
                .run(
                    null,
                    null,
                    null,
                    "-proc:none",
                    "-encoding",
                    "UTF-8",
                    "-cp",
                    CLASS_PATH,
                    source.toString()))
        .isZero();
    Path errors = directory.resolve("errors");
    Process java =
        new ProcessBuilder(javaCommand())
            .directory(directory.toFile())
            .redirectError(errors.toFile())
            .start();
    String printed = new String(java.getInputStream().readAllBytes(), UTF_8);

    assertThat(java.waitFor()).as(Files.readString(errors)).isZero();
    assertThat(printed.lines())
        .containsExactlyElementsOf(
            PRINTS.matcher(blocks).results().map(comment -> comment.group(1)).toList());
  }

  private static List<String> javaCommand() {
    List<String> command = new ArrayList<>();
    command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
    ManagementFactory.getRuntimeMXBean().getInputArguments().stream()
        .filter(flag -> flag.startsWith("--add-"))
        .forEach(command::add);
    command.addAll(
        List.of(
            "-XX:TieredStopAtLevel=1", "-cp", "." + File.pathSeparator + CLASS_PATH, "Examples"));
    return command;
  }
}
