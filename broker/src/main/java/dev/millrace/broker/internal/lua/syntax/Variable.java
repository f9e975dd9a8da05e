package dev.millrace.broker.internal.lua.syntax;

import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A local variable, with what the parser saw of its use. */
public final class Variable {
  final String name;
  final FunctionBody owner;
  final List<@Nullable Expression> sources = new ArrayList<>(1);
  int register;
  int uses;
  int calls;
  boolean captured;

  Variable(String name, FunctionBody owner) {
    this.name = name;
    this.owner = owner;
  }

  public String name() {
    return name;
  }

  public FunctionBody owner() {
    return owner;
  }

  /** An index that no other variable of the function has while this one is in scope. */
  public int register() {
    return register;
  }

  /** The first value and each one assigned later; null where no single expression gives it. */
  public List<@Nullable Expression> sources() {
    return sources;
  }

  /**
   * Whether closures must share the variable itself, because a copy of its value could go stale.
   */
  public boolean isShared() {
    return captured && sources.size() > 1;
  }

  /** Whether every use of the variable is a call of it, so that its value goes nowhere. */
  public boolean isOnlyCalled() {
    return uses == calls;
  }

  /** The function that the variable always holds, or null. */
  public @Nullable FunctionBody constantFunction() {
    return sources.size() == 1 && sources.get(0) instanceof Expression.Closure closure
        ? closure.function()
        : null;
  }
}
