package dev.millrace.broker.internal.lua.compiler;

import static org.objectweb.asm.Opcodes.POP;

import dev.millrace.broker.internal.lua.runtime.LuaClosure;
import dev.millrace.broker.internal.lua.syntax.FunctionBody;
import dev.millrace.broker.internal.lua.syntax.Variable;
import java.util.List;

/** Generates the code that makes a closure. */
final class ClosureGenerator {
  private final Emitter out;
  private final Variables variables;

  ClosureGenerator(Emitter out, Variables variables) {
    this.out = out;
    this.variables = variables;
  }

  void create(FunctionBody function) {
    out.constant(out.owner.loader.prototype(function));
    out.integer(out.owner.loader.upvaluesOf(function).size());
    out.callWithState(Helper.NEW_CLOSURE);
  }

  /** Pops a new closure and fills it in. This is a separate step, as it may capture itself. */
  void captureUpvalues(FunctionBody function) {
    ClosureGroup group = out.owner.loader.groupOf(function);
    List<Variable> captures = group == null ? function.upvalues() : group.addedBy(function);
    if (!captures.isEmpty()) {
      out.cast(LuaClosure.class);
      variables.upvaluesOfClosure();
    }
    for (Variable captured : captures) {
      out.fill(
          out.owner.loader.upvaluesOf(function).indexOf(captured),
          () -> variables.loadHolder(captured));
    }
    out.op(POP);
  }
}
