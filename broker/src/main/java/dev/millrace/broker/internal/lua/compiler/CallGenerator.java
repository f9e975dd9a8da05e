package dev.millrace.broker.internal.lua.compiler;

import static org.objectweb.asm.Opcodes.DUP;
import static org.objectweb.asm.Opcodes.INVOKESTATIC;
import static org.objectweb.asm.Opcodes.SWAP;

import dev.millrace.broker.internal.lua.runtime.LuaClosure;
import dev.millrace.broker.internal.lua.runtime.LuaFunction;
import dev.millrace.broker.internal.lua.runtime.Site;
import dev.millrace.broker.internal.lua.syntax.Expression;
import dev.millrace.broker.internal.lua.syntax.FunctionBody;
import dev.millrace.broker.internal.lua.syntax.Variable;
import dev.millrace.broker.internal.lua.value.LuaString;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Generates calls. What they push must still go through {@code Calls.first} or {@code Calls.all}.
 */
final class CallGenerator {
  /** Keeps the size of a direct call in proportion to its source. */
  private static final int MAX_MISSING_ARGUMENTS = 8;

  private final Emitter out;
  private final Variables variables;
  private final ExpressionGenerator expressions;

  CallGenerator(Emitter out, Variables variables, ExpressionGenerator expressions) {
    this.out = out;
    this.variables = variables;
    this.expressions = expressions;
  }

  void call(Expression.Call call) {
    if (call.method() == null && call.target() instanceof Expression.Local local) {
      FunctionBody callee = local.variable().constantFunction();
      if (callee != null
          && !callee.isVariadic()
          && callee.parameters().size() - call.arguments().size() <= MAX_MISSING_ARGUMENTS) {
        direct(call, local.variable(), callee);
        return;
      }
    }
    dynamic(call, false);
  }

  void tailCall(Expression.Call call) {
    dynamic(call, true);
  }

  private void direct(Expression.Call call, Variable holder, FunctionBody callee) {
    variables.load(holder);
    out.cast(LuaClosure.class);
    expressions.adjusted(call.arguments(), callee.parameters().size());
    out.callAt(Helper.CALL_FROM, out.callSite(call.line(), null));
    out.code.visitMethodInsn(
        INVOKESTATIC,
        out.owner.loader.className(callee),
        FunctionGenerator.BODY,
        FunctionGenerator.bodyDescriptor(callee),
        false);
  }

  private void dynamic(Expression.Call call, boolean tail) {
    Site site = out.callSite(call.line(), pushCallee(call));
    List<Expression> arguments = call.arguments();
    int receivers = call.method() == null ? 0 : 1;
    int closed = ExpressionGenerator.closedCount(arguments);
    boolean open = closed < arguments.size();
    int count = receivers + arguments.size();
    if (count <= LuaFunction.DIRECT_ARGUMENTS && !(open && tail)) {
      for (int i = 0; i < closed; i++) {
        expressions.value(arguments.get(i));
      }
      if (open) {
        expressions.results(arguments.get(closed));
      }
      for (int i = count; i < LuaFunction.DIRECT_ARGUMENTS; i++) {
        out.constant(null);
      }
      out.integer(count);
      out.callAt(tail ? Helper.TAIL_CALL : open ? Helper.CALL_OPEN : Helper.CALL, site);
      return;
    }
    if (receivers == 0) {
      expressions.array(arguments);
    } else {
      int mark = out.slotMark();
      int receiver = out.stash();
      out.newArray(1 + closed);
      out.fill(0, () -> out.load(receiver));
      out.releaseSlots(mark);
      expressions.fillArray(arguments, 1);
    }
    out.callAt(tail ? Helper.TAIL_CALL_WITH_ARRAY : Helper.CALL_WITH_ARRAY, site);
  }

  /**
   * Pushes the function, and the receiver of a method call above it. Returns the function's name.
   */
  private Site.@Nullable Operand pushCallee(Expression.Call call) {
    expressions.value(call.target());
    LuaString method = call.method();
    if (method == null) {
      FunctionBody known =
          call.target() instanceof Expression.Local local
              ? local.variable().constantFunction()
              : null;
      if (known != null && out.owner.loader.groupOf(known) != null) {
        out.cast(LuaClosure.class);
        out.constant(out.owner.loader.prototype(known));
        out.call(Helper.WITH_PROTOTYPE);
      }
      return expressions.describe(call.target());
    }
    out.op(DUP);
    out.constant(method);
    out.callAt(Helper.GET_FIELD, call.line(), expressions.describe(call.target()));
    out.op(SWAP);
    return new Site.Operand("method", method.toString());
  }
}
