package dev.millrace.compat.differential;

import dev.millrace.compat.differential.Scenario.Step;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;

/** Redis and Millrace, side by side. */
final class Servers implements AutoCloseable {
  private static final String ALL_NOTIFICATIONS = "AKEmnocSTIV";
  private static final int DATABASES = 16;

  private final Server redis;
  private final Server millrace;
  private final Map<String, CommandDescription> redisCommands;
  private final Map<String, CommandDescription> millraceCommands;
  private final List<Command> reset = new ArrayList<>();

  private Servers(Server redis, Server millrace) throws IOException {
    this.redis = redis;
    this.millrace = millrace;
    redisCommands = CommandDescription.readAll(redis);
    millraceCommands = CommandDescription.readAll(millrace);
    reset.add(Command.of("CONFIG", "SET", "notify-keyspace-events", ALL_NOTIFICATIONS));
    // Redis gives the score -0 back as 0 only in its compact encoding. Millrace always does.
    reset.add(Command.of("CONFIG", "SET", "zset-max-listpack-entries", "10000"));
    reset.add(Command.of("CONFIG", "SET", "zset-max-listpack-value", "10000"));
    reset.add(Command.of("FLUSHALL"));
    reset.add(Command.of("SCRIPT", "FLUSH"));
    reset.addAll(StartingData.commands());
  }

  static Servers start() throws IOException, InterruptedException {
    List<Server> started = new ArrayList<>();
    try {
      started.add(Server.start("redis"));
      started.add(Server.start("millrace"));
      return new Servers(started.get(0), started.get(1));
    } catch (IOException | InterruptedException | RuntimeException e) {
      for (Server server : started) {
        server.close();
      }
      throw e;
    }
  }

  Map<String, CommandDescription> redisCommands() {
    return redisCommands;
  }

  Map<String, CommandDescription> millraceCommands() {
    return millraceCommands;
  }

  /** Runs the scenario from the starting data, and returns the names of the commands that ran. */
  Set<String> compare(Scenario scenario) throws IOException {
    compareDirectly(reset);
    Set<String> ran = new HashSet<>();
    try (Side redisSide = new Side(redis, scenario.protocol());
        Side millraceSide = new Side(millrace, scenario.protocol())) {
      Comparison comparison = new Comparison(redisSide, millraceSide);
      for (Step step : scenario.steps()) {
        if (comparison.run(step)) {
          ran.add(step.tableName());
        }
      }
    }
    compareData();
    return ran;
  }

  private void compareData() throws IOException {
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

  private static Command readOf(String key, String type) {
    return switch (type) {
      case "string" -> Command.of("GET", key);
      case "list" -> Command.of("LRANGE", key, "0", "-1");
      case "hash" -> Command.of("HGETALL", key);
      case "set" -> Command.of("SMEMBERS", key);
      case "zset" -> Command.of("ZRANGE", key, "0", "-1", "WITHSCORES");
      case "stream" -> Command.of("XINFO", "STREAM", key, "FULL", "COUNT", "0");
      default -> throw new IllegalArgumentException("No way to read a key of type " + type);
    };
  }

  private static Command select(int database) {
    return Command.of("SELECT", Integer.toString(database));
  }

  /** Pipelines the commands on both control connections, and returns Redis's replies. */
  private List<Frame> compareDirectly(List<Command> commands) throws IOException {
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

  @Override
  public void close() throws IOException {
    try (redis) {
      millrace.close();
    }
  }
}
