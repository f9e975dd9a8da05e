package dev.millrace.broker.internal.journal.chronicle;

import dev.millrace.broker.Broker;
import dev.millrace.broker.BrokerBuilder;
import dev.millrace.broker.internal.assembly.EngineAssembly;
import dev.millrace.broker.internal.disk.Disk;
import dev.millrace.broker.internal.disk.LocalDisk;
import dev.millrace.broker.internal.journal.Journal;
import dev.millrace.broker.internal.journal.SyncPolicy;
import java.io.File;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** A durable broker whose low {@code maxmemory} makes it spill, and a view of its files. */
final class SpillingBroker implements AutoCloseable {
  static final long MB = 1 << 20;

  final Path root;
  final Map<String, String> settings =
      new HashMap<>(Map.of("maxmemory", "1mb", "appendfsync", "no"));
  Disk disk = new LocalDisk();
  Journal journal;
  Broker broker;
  private final Path directory;

  SpillingBroker(Path directory) {
    this.directory = directory;
    root = StoredFiles.of(directory).root();
  }

  /** Starts it, or starts it again. */
  Broker start() {
    close();
    journal = new ChronicleJournal(directory, SyncPolicy.NO, disk, 63 * MB);
    BrokerBuilder builder = Broker.builder();
    settings.forEach(builder::config);
    broker = builder.customize(EngineAssembly.class, parts -> parts.journal(journal)).build();
    return broker;
  }

  long info(String field) {
    return broker
        .call("INFO")
        .asString()
        .lines()
        .filter(line -> line.startsWith(field + ":"))
        .mapToLong(line -> Long.parseLong(line.substring(field.length() + 1)))
        .findAny()
        .orElseThrow();
  }

  /** The files that the manual's backup takes. */
  List<Path> snapshotFiles() {
    return filesNamed("snapshot-");
  }

  List<Path> blockFiles() {
    return filesNamed("snapshot-blocks-");
  }

  long blockFileBytes() {
    return blockFiles().stream().mapToLong(file -> file.toFile().length()).sum();
  }

  /** The block file that has an item of a {@link Backlog}. */
  Path fileOf(int item) throws IOException {
    for (Path file : blockFiles()) {
      if (Files.readString(file, StandardCharsets.ISO_8859_1).contains(Backlog.mark(item))) {
        return file;
      }
    }
    throw new AssertionError("item " + item + " is in no block file");
  }

  /** Changes one bit of an item, or changes it back, and gives its file. */
  Path flip(int item) throws IOException {
    Path file = fileOf(item);
    StoredFiles.flip(file, StoredFiles.offsetOf(file, Backlog.mark(item)) + 100, 1);
    return file;
  }

  @Override
  public void close() {
    if (broker != null) {
      broker.close();
      broker = null;
    }
  }

  private List<Path> filesNamed(String prefix) {
    return Arrays.stream(root.toFile().listFiles((unused, name) -> name.startsWith(prefix)))
        .map(File::toPath)
        .sorted()
        .toList();
  }
}
