package dev.millrace.cluster.ratis;

import static org.assertj.core.api.Assertions.assertThatCode;
import static org.assertj.core.api.Assertions.assertThatIOException;

import java.io.IOException;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class RatisVersionTest {
  @TempDir Path classPath;

  @Test
  void theBuildUsesTheVersionThatTheWorkaroundsAreFor() {
    assertThatCode(RatisVersion::require).doesNotThrowAnyException();
  }

  @Test
  void anotherVersionIsRefusedByName() throws IOException {
    Path metadata = classPath.resolve("META-INF/maven/org.apache.ratis/ratis-server");
    Files.writeString(Files.createDirectories(metadata).resolve("pom.properties"), "version=9.1.0");

    assertThatIOException()
        .isThrownBy(this::check)
        .withMessageContainingAll("needs Apache Ratis 3.", "ratis-server", "is 9.1.0");
  }

  @Test
  void aRatisThatDoesNotTellItsVersionIsRefused() {
    assertThatIOException().isThrownBy(this::check).withMessageEndingWith("is unknown");
  }

  private void check() throws IOException {
    try (URLClassLoader libraries =
        new URLClassLoader(new URL[] {classPath.toUri().toURL()}, null)) {
      RatisVersion.require(libraries);
    }
  }
}
