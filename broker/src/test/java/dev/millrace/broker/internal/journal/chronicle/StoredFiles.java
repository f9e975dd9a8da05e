package dev.millrace.broker.internal.journal.chronicle;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.broker.internal.disk.LocalDisk;
import dev.millrace.broker.internal.disk.ReserveFile;
import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;

/** Looks at, copies and damages the files of a data directory. */
final class StoredFiles {
  /** More than any test writes to one file that it copies. The rest of a live segment is a hole. */
  private static final int COPIED_BYTES = 512 << 10;

  private StoredFiles() {}

  static JournalFiles of(Path directory) {
    return JournalFiles.of(directory, new LocalDisk());
  }

  static List<Path> walk(Path directory) throws IOException {
    try (Stream<Path> paths = Files.walk(directory)) {
      return paths.sorted().toList();
    }
  }

  /** Changes with any file's name or content. */
  static Map<Path, Integer> fingerprint(Path directory) throws IOException {
    Map<Path, Integer> hashes = new TreeMap<>();
    for (Path path : walk(directory)) {
      hashes.put(path, Files.isDirectory(path) ? 0 : Arrays.hashCode(Files.readAllBytes(path)));
    }
    return hashes;
  }

  /** Copies the files as a killed process would leave them. */
  static Path copy(Path directory, Path target) throws IOException {
    for (Path path : walk(directory)) {
      Path copy = target.resolve(directory.relativize(path));
      if (Files.isDirectory(path)) {
        Files.createDirectories(copy);
      } else if (!path.getFileName().toString().matches("lock.*|" + ReserveFile.NAME)) {
        try (InputStream in = Files.newInputStream(path)) {
          Files.write(copy, in.readNBytes(COPIED_BYTES));
        }
      }
    }
    return target;
  }

  static void delete(Path directory) throws IOException {
    List<Path> paths = new ArrayList<>(walk(directory));
    Collections.reverse(paths);
    for (Path path : paths) {
      Files.delete(path);
    }
  }

  static int offsetOf(Path file, String text) throws IOException {
    int offset = Files.readString(file, StandardCharsets.ISO_8859_1).indexOf(text);
    assertThat(offset).isNotNegative();
    return offset;
  }

  static void flip(Path file, int offset, int mask) throws IOException {
    byte[] bytes = Files.readAllBytes(file);
    bytes[offset] = (byte) (bytes[offset] ^ mask);
    Files.write(file, bytes);
  }

  static void truncate(Path file, int length) throws IOException {
    Files.write(file, Arrays.copyOf(Files.readAllBytes(file), length));
  }
}
