package dev.millrace.compat.differential;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.compat.differential.Scenario.Step;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * Sends generated writes to a primary, and compares a Millrace that follows it with a replica of
 * its own kind. The primary itself has traces that it sends to no replica, such as the consumer of
 * a claim that found nothing.
 */
class FollowingTest {
  private static final int SEQUENCES = Integer.getInteger("jqwik.tries.default", 500) / 2;

  @ParameterizedTest
  @ValueSource(strings = {"redis", "valkey"})
  void aFollowerEndsWithTheDataOfARealReplica(String name)
      throws IOException, InterruptedException {
    try (Server primary = Server.start(name);
        Server replica = Server.start(name);
        Server millrace = Server.start("millrace");
        Connection writer = primary.connect()) {
      Map<String, CommandDescription> commands = CommandDescription.readAll(millrace);
      Exclusions excluded = new Exclusions("excluded-commands.tsv");
      List<CommandDescription> writes =
          commands.values().stream()
              .filter(command -> !excluded.contains(command.name()))
              .filter(command -> command.flags().contains("write"))
              .toList();
      writer.call("CONFIG", "SET", "repl-diskless-sync-delay", "0");
      writer.pipeline(Servers.ZERO_SCORES_ALIKE);
      replica.control().pipeline(Servers.ZERO_SCORES_ALIKE);
      for (Server follower : List.of(replica, millrace)) {
        follower.control().call("REPLICAOF", "127.0.0.1", Integer.toString(primary.port()));
        while (!follower
            .control()
            .call("INFO", "replication")
            .text()
            .contains("master_link_status:up")) {
          Thread.sleep(10);
        }
      }
      DataComparison comparison = new DataComparison(replica, millrace, name.equals("redis"));
      Dice dice = new Dice(new Random(Long.getLong("seed", 0)));
      for (int sequence = 0; sequence < SEQUENCES; sequence++) {
        Scenario scenario = new ScenarioGenerator(dice, writes).generate();
        writer.pipeline(List.of(Command.of("FLUSHALL")));
        writer.pipeline(StartingData.commands());
        writer.pipeline(commandsOf(scenario, commands));
        try {
          awaitFollower(writer, millrace);
          comparison.run();
        } catch (AssertionError difference) {
          throw new AssertionError(difference.getMessage() + "\nafter " + scenario, difference);
        }
      }
    }
  }

  /** Those of the second client run in a transaction, as do all that might block. */
  private static List<Command> commandsOf(
      Scenario scenario, Map<String, CommandDescription> known) {
    List<Command> commands = new ArrayList<>();
    for (Step step : scenario.steps()) {
      CommandDescription description = known.get(step.tableName());
      // A range of names stops the follower, unless all scores are the same.
      if (description == null
          || !description.flags().contains("write")
          || Comparison.isByLex(step.command())) {
        continue;
      }
      if (step.client() == 1 || description.flags().contains("blocking")) {
        commands.addAll(List.of(Command.of("MULTI"), step.command(), Command.of("EXEC")));
      } else {
        commands.add(step.command());
      }
    }
    return commands;
  }

  private static void awaitFollower(Connection writer, Server millrace)
      throws IOException, InterruptedException {
    // A time to live of 1 ms must be over on both before they are read.
    Thread.sleep(3);
    writer.call("SET", "last", "write");
    while (!writer.call("WAIT", "2", "100").text().equals("2")) {
      assertThat(millrace.control().call("INFO", "replication").text())
          .contains("master_link_stopped:0");
    }
  }
}
