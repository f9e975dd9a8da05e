package dev.millrace.compat.differential;

import dev.millrace.compat.differential.Scenario.Step;
import java.util.ArrayList;
import java.util.List;

/** Builds one scenario. It dwells on one group of commands, so that they act on each other. */
final class ScenarioGenerator {
  static final int STEPS = 80;

  /** Generated options seldom make a valid whole, and would come too late to show much. */
  private static final List<Command> TRACKING =
      List.of(
          Command.of("CLIENT", "TRACKING", "ON"),
          Command.of("CLIENT", "TRACKING", "ON", "OPTOUT"),
          Command.of("CLIENT", "TRACKING", "ON", "BCAST"));

  private final Dice dice;
  private final List<CommandDescription> all;
  private final List<CommandDescription> focus;
  private final List<Step> steps = new ArrayList<>();

  ScenarioGenerator(Dice dice, List<CommandDescription> all) {
    this.dice = dice;
    this.all = all;
    String group = dice.pick(all).group();
    this.focus = all.stream().filter(command -> command.group().equals(group)).toList();
  }

  Scenario generate() {
    if (dice.percent(25)) {
      addFixed(0, dice.pick(TRACKING));
    }
    while (steps.size() < STEPS) {
      int client = dice.percent(60) ? 0 : dice.below(Scenario.CLIENTS);
      int roll = dice.below(100);
      if (roll < 5) {
        addTransaction(client);
      } else if (roll < 8) {
        addWaitAndWake(client);
      } else if (roll < 9) {
        steps.add(Step.lapse(client, new Vocabulary(dice).key(focus.get(0).group())));
      } else {
        addAny(client);
      }
    }
    return new Scenario(2 + dice.below(2), List.copyOf(steps.subList(0, STEPS)));
  }

  private void addTransaction(int client) {
    if (dice.percent(50)) {
      addFixed(client, Command.of("WATCH", new Vocabulary(dice).key(focus.get(0).group())));
      addAny(dice.below(Scenario.CLIENTS));
    }
    addFixed(client, Command.of("MULTI"));
    for (int i = dice.below(5); i > 0; i--) {
      addAny(dice.percent(85) ? client : dice.below(Scenario.CLIENTS));
    }
    addFixed(client, Command.of(dice.percent(90) ? "EXEC" : "DISCARD"));
  }

  /** One or two clients wait on a missing key, and then another client writes to it. */
  private void addWaitAndWake(int client) {
    List<CommandDescription> blocking = flagged("blocking");
    if (blocking.isEmpty()) {
      return;
    }
    String key = dice.pick(StartingData.ABSENT);
    addFixed(client, Command.of("DEL", key));
    for (int waiter = 1 + dice.below(2); waiter > 0; waiter--) {
      add((client + waiter) % Scenario.CLIENTS, dice.pick(blocking), List.of(key));
    }
    List<CommandDescription> growing = flagged("denyoom");
    for (int i = 0; i < 3; i++) {
      add(client, dice.pick(growing), List.of(key));
    }
  }

  private List<CommandDescription> flagged(String flag) {
    return focus.stream().filter(command -> command.flags().contains(flag)).toList();
  }

  private void addAny(int client) {
    CommandDescription description = dice.pick(dice.percent(70) ? focus : all);
    add(client, description, List.of());
    // Left alone, these would turn most of what follows into one and the same reply.
    if (description.name().matches("multi|.?subscribe") && dice.percent(70)) {
      addAny(dice.below(Scenario.CLIENTS));
      addFixed(client, Command.of(description.name().equals("multi") ? "EXEC" : "RESET"));
    }
  }

  private void add(int client, CommandDescription description, List<String> firstKeys) {
    Command command = new CommandGenerator(dice, description, firstKeys).generate();
    steps.add(new Step(client, description.name(), Taming.tame(command, steps.size())));
  }

  private void addFixed(int client, Command command) {
    steps.add(new Step(client, command.name(), command));
  }
}
