package dev.millrace.compat.differential;

import java.util.ArrayList;
import java.util.Collections;
import java.util.Iterator;
import java.util.List;
import java.util.Locale;

/** Builds one command by walking its argument tree, and sometimes damages the result. */
final class CommandGenerator {
  private static final int MUTATED_PERCENT = 18;

  private final Dice dice;
  private final Vocabulary vocabulary;
  private final CommandDescription description;
  private final Iterator<String> firstKeys;
  private final List<String> keywords = new ArrayList<>();

  /** The length of every repeated part, so that keys, weights and counts agree. */
  private final int repeats;

  /** A word to write: the argument's keyword, or else a value for it. */
  private record Slot(Argument argument, boolean isKeyword) {}

  /**
   * @param firstKeys keys to use before any is drawn at random
   */
  CommandGenerator(Dice dice, CommandDescription description, List<String> firstKeys) {
    this.firstKeys = firstKeys.iterator();
    this.dice = dice;
    this.vocabulary = new Vocabulary(dice);
    this.description = description;
    this.repeats = dice.pick(List.of(1, 1, 2, 2, 3, 4));
  }

  Command generate() {
    List<Slot> slots = new ArrayList<>();
    description.arguments().forEach(argument -> expand(argument, slots));
    List<String> arguments = new ArrayList<>(slots.stream().map(this::fill).toList());
    while (dice.percent(MUTATED_PERCENT)) {
      mutate(arguments);
    }
    // The name is never damaged, so that no excluded command can come of it.
    return new Command(description.nameWords().stream().map(this::inAnyCase).toList())
        .plus(arguments);
  }

  private void expand(Argument argument, List<Slot> slots) {
    if (argument.flags().contains("optional") && dice.percent(58)) {
      return;
    }
    int times = argument.flags().contains("multiple") ? repeats : 1;
    for (int i = 0; i < times; i++) {
      if (!argument.keyword().isEmpty()
          && (i == 0 || argument.flags().contains("multiple_token"))) {
        slots.add(new Slot(argument, true));
        keywords.add(argument.keyword());
      }
      switch (argument.type()) {
        case "pure-token" -> {}
        case "oneof" -> expand(dice.pick(argument.children()), slots);
        case "block" -> argument.children().forEach(child -> expand(child, slots));
        default -> slots.add(new Slot(argument, false));
      }
    }
  }

  private String fill(Slot slot) {
    Argument argument = slot.argument();
    if (slot.isKeyword()) {
      return inAnyCase(argument.keyword());
    }
    if (argument.name().matches("num-?(keys|fields|ids)") && dice.percent(90)) {
      return Integer.toString(repeats);
    }
    if (argument.type().equals("key") && firstKeys.hasNext()) {
      return firstKeys.next();
    }
    return vocabulary.valueFor(argument, description, keywords);
  }

  private void mutate(List<String> arguments) {
    if (arguments.isEmpty()) {
      arguments.add(strayWord());
      return;
    }
    int at = dice.below(arguments.size());
    switch (dice.below(7)) {
      case 0 -> arguments.remove(at);
      case 1 -> arguments.add(at, arguments.get(at));
      case 2 -> Collections.swap(arguments, at, dice.below(arguments.size()));
      case 3 -> arguments.set(at, vocabulary.garbage());
      case 4 -> arguments.add(at, strayWord());
      case 5 -> arguments.add(strayWord());
      default -> repeatSomeArgument(arguments);
    }
  }

  /** Brings about options that are doubled, out of order or in conflict. */
  private void repeatSomeArgument(List<String> arguments) {
    if (!description.arguments().isEmpty()) {
      List<Slot> slots = new ArrayList<>();
      expand(dice.pick(description.arguments()), slots);
      slots.forEach(slot -> arguments.add(fill(slot)));
    }
  }

  private String strayWord() {
    List<String> known = description.keywords();
    return known.isEmpty() || dice.percent(30) ? vocabulary.garbage() : dice.pick(known);
  }

  private String inAnyCase(String word) {
    return dice.percent(85) ? word.toUpperCase(Locale.ROOT) : word.toLowerCase(Locale.ROOT);
  }
}
