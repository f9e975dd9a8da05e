package dev.millrace.broker.internal.lua.compiler;

import static org.objectweb.asm.Opcodes.DADD;
import static org.objectweb.asm.Opcodes.DDIV;
import static org.objectweb.asm.Opcodes.DMUL;
import static org.objectweb.asm.Opcodes.DNEG;
import static org.objectweb.asm.Opcodes.DSUB;
import static org.objectweb.asm.Opcodes.DUP;
import static org.objectweb.asm.Opcodes.IFEQ;
import static org.objectweb.asm.Opcodes.IFNE;
import static org.objectweb.asm.Opcodes.POP;
import static org.objectweb.asm.Opcodes.SWAP;

import dev.millrace.broker.internal.lua.runtime.Results;
import dev.millrace.broker.internal.lua.runtime.Site;
import dev.millrace.broker.internal.lua.syntax.Expression;
import dev.millrace.broker.internal.lua.syntax.Operator;
import dev.millrace.broker.internal.lua.syntax.Variable;
import dev.millrace.broker.internal.lua.value.LuaString;
import java.util.List;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import org.objectweb.asm.Label;

/** Generates the code that pushes the value of an expression. */
final class ExpressionGenerator {
  private final MethodGenerator method;
  private final Emitter out;
  private final Variables variables;
  private final Predicate<Variable> numericVariables;

  ExpressionGenerator(MethodGenerator method, Emitter out, Variables variables) {
    this.method = method;
    this.out = out;
    this.variables = variables;
    this.numericVariables = variables::isNumeric;
  }

  boolean isNumber(Expression expression) {
    return NumericLocals.isNumber(expression, numericVariables);
  }

  /** Pushes one value, as an object. */
  void value(Expression expression) {
    if (expression instanceof Expression.Constant constant) {
      out.constant(constant.value());
    } else if (expression instanceof Expression.Local local) {
      variables.load(local.variable());
    } else if (isNumber(expression)) {
      number(expression);
      out.call(Helper.BOX);
    } else if (expression instanceof Expression.Global global) {
      out.constant(global.name());
      out.callAt(Helper.GLOBAL, global.line());
    } else if (expression instanceof Expression.Index index) {
      index(index);
    } else if (expression instanceof Expression.Call call) {
      method.calls.call(call);
      out.callWithState(Helper.FIRST_RETURNED);
    } else if (expression instanceof Expression.Binary binary) {
      binary(binary);
    } else if (expression instanceof Expression.Concat concat) {
      concat(concat);
    } else if (expression instanceof Expression.Not) {
      method.conditions.asValue(expression);
    } else if (expression instanceof Expression.Negate negate) {
      value(negate.operand());
      out.callAt(Helper.NEGATE, negate.line(), describe(negate.operand()));
    } else if (expression instanceof Expression.Table table) {
      method.tables.construct(table);
    } else if (expression instanceof Expression.Closure closure) {
      method.closures.create(closure.function());
      out.op(DUP);
      method.closures.captureUpvalues(closure.function());
    } else if (expression instanceof Expression.FirstValue first) {
      value(first.inner());
    } else {
      results(expression);
      out.call(Helper.FIRST_RESULT);
    }
  }

  /** Pushes all the values, in the form of {@code Results}. */
  void results(Expression expression) {
    if (expression instanceof Expression.Call call) {
      method.calls.call(call);
      out.callWithState(Helper.ALL_RETURNED);
    } else if (expression instanceof Expression.Varargs) {
      out.load(variables.varargsSlot);
    } else if (expression instanceof Expression.Outlined outlined) {
      out.constant(null);
      method.callPart(part -> part.expressions.results(outlined.inner()));
    } else {
      value(expression);
    }
  }

  /** Pushes a double. The expression must pass {@link #isNumber}. */
  void number(Expression expression) {
    if (expression instanceof Expression.Constant constant) {
      out.code.visitLdcInsn(constant.value());
    } else if (expression instanceof Expression.Local local) {
      variables.loadNumber(local.variable());
    } else if (expression instanceof Expression.Negate negate) {
      number(negate.operand());
      out.op(DNEG);
    } else if (expression instanceof Expression.Length length) {
      value(length.operand());
      out.callAt(Helper.LENGTH, length.line(), describe(length.operand()));
    } else {
      Expression.Binary binary = (Expression.Binary) expression;
      number(binary.left());
      number(binary.right());
      switch (binary.operator()) {
        case ADD -> out.op(DADD);
        case SUBTRACT -> out.op(DSUB);
        case MULTIPLY -> out.op(DMUL);
        case DIVIDE -> out.op(DDIV);
        case MODULO -> out.call(Helper.FLOOR_MODULO);
        default -> out.call(Helper.POW);
      }
    }
  }

  /** Pushes two operands. Lua reads a local on the left only after the right side has run. */
  void operands(Expression left, Expression right) {
    if (isOwnSharedLocal(left)) {
      value(right);
      value(left);
      out.op(SWAP);
    } else {
      value(left);
      value(right);
    }
  }

  /** Whether this is a local of the running function that a call could change. */
  boolean isOwnSharedLocal(Expression expression) {
    return expression instanceof Expression.Local local
        && local.variable().isShared()
        && variables.isOwn(local.variable());
  }

  /** Pushes an array of the values, with all those of an open last expression. */
  void array(List<Expression> list) {
    if (list.isEmpty()) {
      out.staticField(Results.class, "NONE", ClassBuilder.ARRAY);
    } else if (list.size() == 1 && list.get(0).isOpen()) {
      results(list.get(0));
      out.call(Helper.TO_ARRAY);
    } else {
      out.newArray(closedCount(list));
      fillArray(list, 0);
    }
  }

  /**
   * Completes the array on the stack, which has room for the closed values after {@code offset}.
   */
  void fillArray(List<Expression> list, int offset) {
    int closed = closedCount(list);
    fillWithValues(list.subList(0, closed), offset);
    if (closed < list.size()) {
      results(list.get(closed));
      out.callWithState(Helper.SPREAD);
    }
  }

  /** How many of the expressions give exactly one value. */
  static int closedCount(List<Expression> list) {
    return !list.isEmpty() && list.get(list.size() - 1).isOpen() ? list.size() - 1 : list.size();
  }

  /** Evaluates the whole list, and pushes exactly {@code wanted} values. */
  void adjusted(List<Expression> list, int wanted) {
    int single = list.size() >= wanted ? list.size() : closedCount(list);
    for (int i = 0; i < single; i++) {
      value(list.get(i));
      if (i >= wanted) {
        out.op(POP);
      }
    }
    if (single == list.size()) {
      for (int i = single; i < wanted; i++) {
        out.constant(null);
      }
      return;
    }
    results(list.get(single));
    int mark = out.slotMark();
    int results = out.stash();
    for (int i = 0; i < wanted - single; i++) {
      out.load(results);
      out.integer(i);
      out.call(Helper.RESULT);
    }
    out.releaseSlots(mark);
  }

  /** How an error message names the expression's value, or null if it has no name. */
  Site.@Nullable Operand describe(Expression expression) {
    if (expression instanceof Expression.Local local) {
      return new Site.Operand(
          variables.isOwn(local.variable()) ? "local" : "upvalue", local.variable().name());
    }
    if (expression instanceof Expression.Global global) {
      return new Site.Operand("global", global.name().toString());
    }
    if (expression instanceof Expression.Index index) {
      LuaString key = stringConstant(index.key());
      return new Site.Operand("field", key == null ? "?" : key.toCString());
    }
    if (expression instanceof Expression.Binary or
        && or.operator() == Operator.OR
        && or.left() instanceof Expression.Binary and
        && and.operator() == Operator.AND
        && and.left() instanceof Expression.Binary test
        && test.operator().isComparison()) {
      // Lua names "a < b and x or y" after y, whichever was chosen.
      return describe(or.right());
    }
    return expression instanceof Expression.Outlined outlined ? describe(outlined.inner()) : null;
  }

  private static @Nullable LuaString stringConstant(Expression expression) {
    return expression instanceof Expression.Constant constant
            && constant.value() instanceof LuaString string
        ? string
        : null;
  }

  private void index(Expression.Index index) {
    Helper helper;
    if (isNumber(index.key())) {
      value(index.table());
      number(index.key());
      helper = Helper.GET_AT;
    } else {
      operands(index.table(), index.key());
      helper = stringConstant(index.key()) != null ? Helper.GET_FIELD : Helper.GET;
    }
    out.callAt(helper, index.line(), describe(index.table()));
  }

  private void binary(Expression.Binary binary) {
    Operator operator = binary.operator();
    if (operator.isComparison()) {
      method.conditions.asValue(binary);
    } else if (operator.isArithmetic()) {
      operands(binary.left(), binary.right());
      Helper helper =
          switch (operator) {
            case ADD -> Helper.ADD;
            case SUBTRACT -> Helper.SUBTRACT;
            case MULTIPLY -> Helper.MULTIPLY;
            case DIVIDE -> Helper.DIVIDE;
            case MODULO -> Helper.MODULO;
            default -> Helper.POWER;
          };
      out.callAt(helper, binary.line(), describe(binary.left()), describe(binary.right()));
    } else {
      Label decided = new Label();
      value(binary.left());
      out.op(DUP);
      out.call(Helper.IS_TRUE);
      out.jump(operator == Operator.AND ? IFEQ : IFNE, decided);
      out.op(POP);
      value(binary.right());
      out.place(decided);
    }
  }

  private void concat(Expression.Concat concat) {
    List<Expression> pieces = concat.pieces();
    Site.@Nullable Operand[] names = new Site.Operand[pieces.size()];
    for (int i = 0; i < names.length; i++) {
      names[i] = describe(pieces.get(i));
    }
    if (pieces.size() == 2) {
      value(pieces.get(0));
      value(pieces.get(1));
      out.callAt(Helper.CONCAT_PAIR, concat.line(), names);
    } else {
      out.newArray(pieces.size());
      fillWithValues(pieces, 0);
      out.callAt(Helper.CONCAT_CHAIN, concat.line(), names);
    }
  }

  private void fillWithValues(List<Expression> list, int offset) {
    for (int i = 0; i < list.size(); i++) {
      Expression element = list.get(i);
      out.fill(offset + i, () -> value(element));
    }
  }
}
