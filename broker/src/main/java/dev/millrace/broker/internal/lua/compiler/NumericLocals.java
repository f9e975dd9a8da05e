package dev.millrace.broker.internal.lua.compiler;

import dev.millrace.broker.internal.lua.syntax.Expression;
import dev.millrace.broker.internal.lua.syntax.FunctionBody;
import dev.millrace.broker.internal.lua.syntax.Variable;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Finds the variables of a function that only ever hold numbers, and so need no box. */
final class NumericLocals {
  private NumericLocals() {}

  /** Assumes that of every variable, then strikes out those that a source disproves. */
  static Set<Variable> of(FunctionBody function) {
    Set<Variable> numeric = new HashSet<>(function.variables());
    Map<Variable, List<Variable>> dependents = new HashMap<>();
    Deque<Variable> disproved = new ArrayDeque<>();
    for (Variable variable : function.variables()) {
      Predicate<Variable> assume =
          other -> {
            dependents.computeIfAbsent(other, unused -> new ArrayList<>()).add(variable);
            return other.owner().equals(function);
          };
      for (Expression source : variable.sources()) {
        if (variable.isShared() || !isNumber(source, assume)) {
          disproved.add(variable);
          break;
        }
      }
    }
    while (!disproved.isEmpty()) {
      Variable variable = disproved.remove();
      if (numeric.remove(variable)) {
        disproved.addAll(dependents.getOrDefault(variable, List.of()));
      }
    }
    return numeric;
  }

  /**
   * Whether the expression gives a number or fails. Lua 5.1 has no length metamethod for tables.
   */
  static boolean isNumber(@Nullable Expression expression, Predicate<Variable> numeric) {
    if (expression instanceof Expression.Constant constant) {
      return constant.value() instanceof Double;
    }
    if (expression instanceof Expression.Local local) {
      return numeric.test(local.variable());
    }
    if (expression instanceof Expression.Negate negate) {
      return isNumber(negate.operand(), numeric);
    }
    if (expression instanceof Expression.Binary binary) {
      return binary.operator().isArithmetic()
          && isNumber(binary.right(), numeric)
          && isNumber(binary.left(), numeric);
    }
    return expression instanceof Expression.Length;
  }
}
