package dev.millrace.broker.internal.lua.syntax;

import dev.millrace.broker.internal.lua.value.LuaError;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The variables in sight while one function is parsed. */
final class Scope {
  private static final int MAX_LOCALS = 200;
  private static final int MAX_UPVALUES = 60;
  private static final int MAX_REGISTERS = 249;

  final FunctionBody function;
  final @Nullable Scope outer;
  int loopDepth;

  private final Tokens tokens;
  private final List<Variable> active = new ArrayList<>();
  private int declaredButInactive;
  private int temporaries;

  Scope(FunctionBody function, @Nullable Scope outer, Tokens tokens) {
    this.function = function;
    this.outer = outer;
    this.tokens = tokens;
  }

  /** Makes a variable that stays out of sight until it is activated. */
  Variable declare(String name) {
    if (active.size() + ++declaredButInactive > MAX_LOCALS) {
      throw tooMany(MAX_LOCALS, "local variables");
    }
    Variable variable = new Variable(name, function);
    function.variables.add(variable);
    return variable;
  }

  Variable activate(Variable variable, @Nullable Expression firstValue) {
    declaredButInactive--;
    variable.register = active.size();
    variable.sources.add(firstValue);
    active.add(variable);
    function.registers = Math.max(function.registers, active.size());
    return variable;
  }

  int mark() {
    return active.size();
  }

  void closeTo(int mark) {
    active.subList(mark, active.size()).clear();
  }

  /** Counts values that wait on the operand stack, or with a negative count, releases them. */
  void holdTemporaries(int count) {
    temporaries += count;
    if (active.size() + temporaries > MAX_REGISTERS) {
      throw tokens.error("function or expression too complex");
    }
  }

  /** The local variable or upvalue of this name, or null for a global. */
  @Nullable Variable resolve(String name) {
    for (int i = active.size() - 1; i >= 0; i--) {
      if (active.get(i).name.equals(name)) {
        active.get(i).uses++;
        return active.get(i);
      }
    }
    Variable variable = outer == null ? null : outer.resolve(name);
    if (variable != null && !function.upvalues.contains(variable)) {
      if (function.upvalues.size() == MAX_UPVALUES) {
        throw tooMany(MAX_UPVALUES, "upvalues");
      }
      variable.captured = true;
      function.upvalues.add(variable);
    }
    return variable;
  }

  LuaError tooMany(int limit, String things) {
    String subject = outer == null ? "main function" : "function at line " + function.line;
    return tokens.limitError(subject + " has more than " + limit + " " + things);
  }
}
