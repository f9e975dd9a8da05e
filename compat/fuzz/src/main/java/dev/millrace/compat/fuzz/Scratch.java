package dev.millrace.compat.fuzz;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;

/** For readers that take only files. They are much faster with {@code java.io.tmpdir} in memory. */
final class Scratch {
  private Scratch() {}

  static Path directory() {
    try {
      return Files.createTempDirectory("millrace-fuzz");
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
