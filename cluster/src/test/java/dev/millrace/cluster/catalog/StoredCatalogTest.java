package dev.millrace.cluster.catalog;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.FileSystem;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Nodes of different releases exchange the catalog, so its JSON must not change with the code. */
class StoredCatalogTest {
  @Test
  void aCatalogIsWrittenAsTheFirstReleaseWroteIt(@TempDir Path directory) throws IOException {
    Path zip = directory.resolve("nodes.zip");
    try (var in = getClass().getResourceAsStream("/dev/millrace/cluster/node/format-1.zip")) {
      Files.copy(in, zip);
    }
    try (FileSystem nodes = FileSystems.newFileSystem(zip)) {
      byte[] stored = Files.readAllBytes(nodes.getPath("node-0/millrace-node/catalog.json"));

      byte[] written = Json.write(Json.read(stored, Catalog.class));

      assertThat(new String(written, UTF_8)).isEqualTo(new String(stored, UTF_8));
    }
  }
}
