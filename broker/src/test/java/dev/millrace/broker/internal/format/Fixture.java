package dev.millrace.broker.internal.format;

import dev.millrace.broker.Broker;
import dev.millrace.broker.BrokerConnection;
import dev.millrace.broker.Commands;
import dev.millrace.broker.Reply;
import dev.millrace.broker.TestBroker;
import dev.millrace.broker.internal.bytes.Bytes;
import dev.millrace.broker.internal.bytes.InlineArguments;
import dev.millrace.broker.time.ManualClock;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import java.util.zip.ZipEntry;
import java.util.zip.ZipInputStream;
import java.util.zip.ZipOutputStream;

/**
 * A zipped data directory, made from writes.txt. The writes run twice, so that one database has
 * them in a snapshot and another in the log. A released format's fixture is never made again.
 */
public final class Fixture {
  static final int IN_SNAPSHOT = 0;
  static final int IN_LOG = 1;

  // What format 2 added is in writes-2.txt, and has databases of its own.
  static final int ADDITIONS_IN_SNAPSHOT = 5;
  static final int ADDITIONS_IN_LOG = 6;

  private Fixture() {}

  /** Takes a scratch directory, and the zip file to write. */
  public static void main(String[] args) throws IOException {
    Path directory = Path.of(args[0]);
    write(directory);
    try (ZipOutputStream zip = new ZipOutputStream(Files.newOutputStream(Path.of(args[1])));
        Stream<Path> paths = Files.walk(directory)) {
      for (Path file :
          paths
              .filter(path -> Files.isRegularFile(path) && !path.endsWith("reserve"))
              .sorted()
              .toList()) {
        zip.putNextEntry(new ZipEntry(directory.relativize(file).toString()));
        Files.copy(file, zip);
      }
    }
  }

  static void write(Path directory) throws IOException {
    List<String> writes = lines("writes.txt");
    try (Broker broker = open(directory);
        BrokerConnection connection = broker.connect()) {
      writes.forEach(line -> run(connection, line));
      connection.call(
          "FUNCTION",
          "LOAD",
          "#!lua name=early\nredis.register_function('six', function() return 6 end)");
      writeAdditions(connection, ADDITIONS_IN_SNAPSHOT);
      connection.call("SAVE");
      writeAdditions(connection, ADDITIONS_IN_LOG);
      connection.call("SELECT", IN_LOG);
      writes.forEach(line -> run(connection, line));
    }
    try (Broker broker = open(directory);
        BrokerConnection connection = broker.connect()) {
      connection.call("SELECT", 2);
      connection.call("SET", "traveller", "here");
      connection.call("MOVE", "traveller", 3);
      connection.call("SWAPDB", 3, 4);
    }
  }

  private static void writeAdditions(BrokerConnection connection, int database) throws IOException {
    connection.call("SELECT", database);
    lines("writes-2.txt").forEach(line -> run(connection, line));
  }

  static void unzip(String name, Path directory) throws IOException {
    try (ZipInputStream zip = new ZipInputStream(Fixture.class.getResourceAsStream(name))) {
      for (ZipEntry entry = zip.getNextEntry(); entry != null; entry = zip.getNextEntry()) {
        Path file = directory.resolve(entry.getName());
        Files.createDirectories(file.getParent());
        Files.copy(zip, file);
      }
    }
  }

  static Broker open(Path directory) {
    return Broker.builder()
        .directory(directory)
        .clock(new ManualClock(TestBroker.START))
        .seed(1)
        .build();
  }

  static List<String> lines(String name) throws IOException {
    return Bytes.text(bytes(name)).lines().toList();
  }

  static byte[] bytes(String name) throws IOException {
    try (InputStream in = Fixture.class.getResourceAsStream(name)) {
      return in.readAllBytes();
    }
  }

  static Reply run(Commands commands, String line) {
    List<byte[]> words = InlineArguments.split(Bytes.of(line));
    return commands.call(Bytes.text(words.get(0)), words.subList(1, words.size()).toArray());
  }
}
