package dev.millrace.compat.differential;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;

/**
 * Reads all data of two servers, and fails at the first difference.
 *
 * @param isRedis false for Valkey, which reports other facts about a stream
 */
record DataComparison(Server redis, Server millrace, boolean isRedis) {
  private static final int DATABASES = 16;

  void run() throws IOException {
    List<Command> listings =
        IntStream.range(0, DATABASES)
            .mapToObj(database -> List.of(select(database), Command.of("KEYS", "*")))
            .flatMap(List::stream)
            .toList();
    List<Frame> replies = compareDirectly(listings);
    for (int database = 0; database < DATABASES; database++) {
      List<String> keys = replies.get(2 * database + 1).texts();
      if (!keys.isEmpty()) {
        compareDirectly(List.of(select(database)));
        compareValues(keys);
      }
    }
  }

  private void compareValues(List<String> keys) throws IOException {
    List<Frame> types = compareDirectly(keys.stream().map(key -> Command.of("TYPE", key)).toList());
    List<Command> reads = new ArrayList<>();
    for (int i = 0; i < keys.size(); i++) {
      reads.add(readOf(keys.get(i), types.get(i).text()));
      reads.add(Command.of("PEXPIRETIME", keys.get(i)));
    }
    compareDirectly(reads);
  }

  private Command readOf(String key, String type) {
    return switch (type) {
      case "string" -> Command.of("GET", key);
      case "list" -> Command.of("LRANGE", key, "0", "-1");
      case "hash" -> Command.of("HGETALL", key);
      case "set" -> Command.of("SMEMBERS", key);
      case "zset" -> Command.of("ZRANGE", key, "0", "-1", "WITHSCORES");
      case "stream" ->
          isRedis
              ? Command.of("XINFO", "STREAM", key, "FULL", "COUNT", "0")
              : Command.of("XRANGE", key, "-", "+");
      default -> throw new IllegalArgumentException("No way to read a key of type " + type);
    };
  }

  private static Command select(int database) {
    return Command.of("SELECT", Integer.toString(database));
  }

  /** Pipelines the commands on both control connections, and returns Redis's replies. */
  List<Frame> compareDirectly(List<Command> commands) throws IOException {
    List<Frame> expected = redis.control().pipeline(commands);
    List<Frame> actual = millrace.control().pipeline(commands);
    for (int i = 0; i < commands.size(); i++) {
      if (!Equivalence.holds(commands.get(i), expected.get(i), actual.get(i))) {
        throw Comparison.difference(
            "the data, by " + commands.get(i), expected.get(i), actual.get(i));
      }
    }
    return expected;
  }
}
