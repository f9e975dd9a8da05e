package dev.millrace.compat.differential;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.compat.differential.Scenario.Step;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Redis and Millrace, side by side. */
final class Servers implements AutoCloseable {
  private static final String ALL_NOTIFICATIONS = "AKEmnocSTIV";

  /** Redis gives the score -0 back as 0 only in its compact encoding. Millrace always does. */
  static final List<Command> ZERO_SCORES_ALIKE =
      List.of(
          Command.of("CONFIG", "SET", "zset-max-listpack-entries", "10000"),
          Command.of("CONFIG", "SET", "zset-max-listpack-value", "10000"));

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
    reset.addAll(ZERO_SCORES_ALIKE);
    reset.add(Command.of("FLUSHALL"));
    reset.add(Command.of("SCRIPT", "FLUSH"));
    reset.addAll(StartingData.commands());
  }

  static Servers start(String... millraceOptions) throws IOException, InterruptedException {
    List<Server> started = new ArrayList<>();
    try {
      started.add(Server.start("redis"));
      started.add(Server.start("millrace", millraceOptions));
      return new Servers(started.get(0), started.get(1));
    } catch (IOException | InterruptedException | RuntimeException e) {
      for (Server server : started) {
        server.close();
      }
      throw e;
    }
  }

  /** Millrace is durable here, and moves nearly everything to disk before each command. */
  static Servers startCold() throws IOException, InterruptedException {
    Path data = Files.createTempDirectory(Path.of("target").toAbsolutePath(), "cold");
    Servers servers =
        start(
            "--dir",
            data.toString(),
            "--appendonly",
            "yes",
            "--appendfsync",
            "no",
            "--spill-to-disk",
            "always");
    try {
      servers.millrace.control().pipeline(servers.reset);
      assertThat(servers.millrace.control().call("INFO", "memory").text())
          .containsPattern("spilled_data:[1-9]");
      return servers;
    } catch (IOException | AssertionError e) {
      servers.close();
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
    DataComparison data = new DataComparison(redis, millrace, true);
    data.compareDirectly(reset);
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
    data.run();
    return ran;
  }

  @Override
  public void close() throws IOException {
    try (redis) {
      millrace.close();
    }
  }
}
