package dev.millrace.broker.internal.lua.compiler;

import static org.objectweb.asm.Opcodes.DUP;
import static org.objectweb.asm.Opcodes.SWAP;

import dev.millrace.broker.internal.lua.runtime.Site;
import dev.millrace.broker.internal.lua.syntax.Expression;
import dev.millrace.broker.internal.lua.syntax.Statement;
import dev.millrace.broker.internal.lua.syntax.Variable;
import dev.millrace.broker.internal.lua.value.LuaString;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Generates declarations and assignments. All values are computed before any is stored. */
final class AssignmentGenerator {
  private final Emitter out;
  private final Variables variables;
  private final ExpressionGenerator expressions;
  private final ClosureGenerator closures;

  AssignmentGenerator(
      Emitter out,
      Variables variables,
      ExpressionGenerator expressions,
      ClosureGenerator closures) {
    this.out = out;
    this.variables = variables;
    this.expressions = expressions;
    this.closures = closures;
  }

  void declare(Statement.Declare declare) {
    List<Variable> declared = declare.variables();
    push(declared, declare.values());
    for (int i = declared.size() - 1; i >= 0; i--) {
      variables.declare(declared.get(i));
    }
  }

  void declareFunction(Statement.DeclareFunction declare) {
    ClosureGroup group = out.owner.loader.groupOf(declare.function());
    if (group == null || group.holders().get(0).equals(declare.variable())) {
      closures.create(declare.function());
    } else {
      variables.load(group.holders().get(0));
    }
    out.op(DUP);
    variables.declare(declare.variable());
    closures.captureUpvalues(declare.function());
  }

  void assign(Statement.Assign assign) {
    int mark = out.slotMark();
    if (assign.targets().size() == 1
        && assign.targets().get(0) instanceof Expression.Index index
        && !expressions.isOwnSharedLocal(index.table())
        && !expressions.isOwnSharedLocal(index.key())) {
      assignOneField(index, assign);
    } else {
      List<@Nullable Variable> locals = new ArrayList<>();
      List<Runnable> stores = new ArrayList<>();
      for (Expression target : assign.targets()) {
        locals.add(target instanceof Expression.Local local ? local.variable() : null);
        stores.add(prepareStore(target, assign));
      }
      push(locals, assign.values());
      for (int i = stores.size() - 1; i >= 0; i--) {
        stores.get(i).run();
      }
    }
    out.releaseSlots(mark);
  }

  private void assignOneField(Expression.Index index, Statement.Assign assign) {
    boolean numericKey = expressions.isNumber(index.key());
    expressions.value(index.table());
    if (numericKey) {
      expressions.number(index.key());
    } else {
      expressions.value(index.key());
    }
    expressions.adjusted(assign.values(), 1);
    out.callAt(
        numericKey ? Helper.SET_AT : Helper.SET,
        assign.line(),
        expressions.describe(index.table()));
  }

  /**
   * Evaluates the target's table and key now. What it returns stores the top of the stack there.
   */
  private Runnable prepareStore(Expression target, Statement.Assign assign) {
    if (target instanceof Expression.Local local) {
      return () -> variables.assign(local.variable());
    }
    if (target instanceof Expression.Index index) {
      Runnable table = prepareOperand(index.table(), assign);
      Runnable key = prepareOperand(index.key(), assign);
      return () -> store(table, key, assign.line(), expressions.describe(index.table()));
    }
    LuaString name = ((Expression.Global) target).name();
    return () ->
        store(
            () -> out.callWithState(Helper.GLOBALS), () -> out.constant(name), assign.line(), null);
  }

  /** Lua reads a local late, as it does for operators, unless the statement may assign to it. */
  private Runnable prepareOperand(Expression operand, Statement.Assign assign) {
    if (expressions.isOwnSharedLocal(operand) && assign.targets().size() == 1) {
      return () -> expressions.value(operand);
    }
    expressions.value(operand);
    int slot = out.stash();
    return () -> out.load(slot);
  }

  private void store(Runnable table, Runnable key, int line, Site.@Nullable Operand tableName) {
    table.run();
    out.op(SWAP);
    key.run();
    out.op(SWAP);
    out.callAt(Helper.SET, line, tableName);
  }

  /**
   * Pushes one value for each destination: a double for a numeric variable, and otherwise an
   * object.
   */
  private void push(List<? extends @Nullable Variable> destinations, List<Expression> values) {
    int pushed = 0;
    for (int i = 0; i < destinations.size(); i++) {
      Variable destination = destinations.get(i);
      if (destination != null && variables.isNumeric(destination)) {
        expressions.adjusted(values.subList(pushed, i), i - pushed);
        expressions.number(values.get(i));
        pushed = i + 1;
      }
    }
    expressions.adjusted(values.subList(pushed, values.size()), destinations.size() - pushed);
  }
}
