package dev.millrace.compat.differential;

import java.util.List;
import java.util.Random;

/** Seeded choices. */
record Dice(Random random) {
  boolean percent(int chance) {
    return below(100) < chance;
  }

  int below(int bound) {
    return random.nextInt(bound);
  }

  <T> T pick(List<T> choices) {
    return choices.get(below(choices.size()));
  }

  String pick(String... choices) {
    return pick(List.of(choices));
  }
}
