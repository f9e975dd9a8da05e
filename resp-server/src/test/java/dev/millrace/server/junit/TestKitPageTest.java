package dev.millrace.server.junit;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import javax.tools.ToolProvider;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Checks the test classes that docs/test-kit.md shows. */
class TestKitPageTest {
  private static final Path PAGE = Path.of("../docs/test-kit.md");
  private static final String IMPORTS =
      """
      import static org.junit.jupiter.api.Assertions.*;
      import dev.millrace.server.junit.*; import java.time.*; import java.util.*;
      import org.junit.jupiter.api.*; import redis.clients.jedis.params.*;
      import redis.clients.jedis.*; import redis.clients.jedis.exceptions.*;
      """;

  @Test
  void itsJunitClassesPass(@TempDir Path directory) throws Exception {
    String source = blocks("java junit").stream().collect(joining());
    Path file = Files.writeString(directory.resolve("Page.java"), IMPORTS + source);
    String classPath = System.getProperty("java.class.path");
    assertThat(
            ToolProvider.getSystemJavaCompiler()
                .run(null, null, null, "-proc:none", "-cp", classPath, file.toString()))
        .isZero();
    try (URLClassLoader loader = new URLClassLoader(new URL[] {directory.toUri().toURL()})) {
      List<Class<?>> classes = new ArrayList<>();
      for (MatchResult name :
          Pattern.compile("(?m)^class (\\w+)").matcher(source).results().toList()) {
        classes.add(loader.loadClass(name.group(1)));
      }
      assertThat(classes).isNotEmpty();
      Suites.assertPass(classes, Pattern.compile("@Test\\b").matcher(source).results().count());
    }
  }

  @Test
  void itsSpringClassIsTheOneThatTheBootProjectsRun() throws Exception {
    assertThat(Path.of("../compat/spring-boot/src/test/java/example/RedisTestBase.java"))
        .content()
        .contains(blocks("java spring"));
  }

  private static List<String> blocks(String label) throws Exception {
    return Pattern.compile("```" + label + "\n(.*?)```", Pattern.DOTALL)
        .matcher(Files.readString(PAGE))
        .results()
        .map(block -> block.group(1))
        .toList();
  }
}
