package dev.millrace.broker.internal.lua.syntax;

import dev.millrace.broker.internal.lua.value.LuaError;

/**
 * Bounds how deep the source nests, and how high the tree grows. The two differ because a chain
 * such as {@code a + b + c} is flat in the source and deep in the tree.
 */
final class Nesting {
  static final int MAX_LEVELS = 199;
  private static final int MAX_HEIGHT = 16_000;

  private final Tokens tokens;
  private final int levelsThatFitTheStack;
  private int level;

  /** The height of the tallest tree finished so far at this level. */
  private int height;

  Nesting(Tokens tokens, int levelsThatFitTheStack) {
    this.tokens = tokens;
    this.levelsThatFitTheStack = levelsThatFitTheStack;
  }

  /** Goes one level down, and returns what {@link #leave} needs. */
  int enter() {
    if (++level > MAX_LEVELS) {
      throw tooDeep();
    }
    if (level > levelsThatFitTheStack) {
      throw new Parser.NeedsLargeStack();
    }
    return startChain();
  }

  /** Starts measuring a chain apart from its siblings, and returns what {@link #endChain} needs. */
  int startChain() {
    int siblings = height;
    height = 0;
    return siblings;
  }

  void endChain(int siblings) {
    height = Math.max(height, siblings);
  }

  /** Notes a node above all that this level has built. */
  void grow() {
    if (++height > MAX_HEIGHT) {
      throw tooDeep();
    }
  }

  void leave(int siblings) {
    grow();
    level--;
    endChain(siblings);
  }

  int levelsLeft() {
    return MAX_LEVELS - level;
  }

  int height() {
    return height;
  }

  private LuaError tooDeep() {
    return tokens.limitError("chunk has too many syntax levels");
  }
}
