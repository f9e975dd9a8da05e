package dev.millrace.broker.internal.lua.compiler;

import static org.objectweb.asm.Opcodes.ACC_STATIC;
import static org.objectweb.asm.Opcodes.ARETURN;
import static org.objectweb.asm.Opcodes.INVOKESTATIC;

import dev.millrace.broker.internal.lua.value.LuaTable;
import java.util.function.Consumer;
import org.objectweb.asm.Type;

/**
 * The generators that together write one method: a function's body, or a part split off from it.
 */
final class MethodGenerator {
  /** The slot in which a part that fills a table receives it. */
  static final int TABLE_SLOT = 0;

  private static final String PART_DESCRIPTOR =
      "("
          + Type.getDescriptor(LuaTable.class)
          + ClassBuilder.CLOSURE
          + ClassBuilder.ARRAY.repeat(2)
          + ClassBuilder.STATE
          + ")"
          + ClassBuilder.OBJECT;

  final Emitter out;
  final Variables variables;
  final ExpressionGenerator expressions;
  final ConditionGenerator conditions;
  final CallGenerator calls;
  final ClosureGenerator closures;
  final TableGenerator tables;
  final StatementGenerator statements;
  final AssignmentGenerator assignments;

  private int deepestPartBytes;

  MethodGenerator(Emitter out, Variables variables) {
    this.out = out;
    this.variables = variables;
    this.expressions = new ExpressionGenerator(this, out, variables);
    this.conditions = new ConditionGenerator(out, expressions);
    this.calls = new CallGenerator(out, variables, expressions);
    this.closures = new ClosureGenerator(out, variables);
    this.tables = new TableGenerator(this, out);
    this.assignments = new AssignmentGenerator(out, variables, expressions, closures);
    this.statements = new StatementGenerator(this, out, variables);
  }

  /**
   * Generates a part, and a call of it. The stack must hold a table, or null, for the part. Each
   * part is a class of its own, so that no constant pool can overflow either.
   *
   * @param body leaves the part's result on the stack
   */
  void callPart(Consumer<MethodGenerator> body) {
    ChunkLoader loader = out.owner.loader;
    ClassBuilder target = new ClassBuilder(loader, loader.newClassName(), Object.class);
    Emitter partOut = target.method(ACC_STATIC, FunctionGenerator.BODY, PART_DESCRIPTOR);
    partOut.stateIsIn(4);
    MethodGenerator part =
        new MethodGenerator(partOut, new Variables(partOut, variables.function, 1, 2, 3));
    body.accept(part);
    partOut.op(ARETURN);
    deepestPartBytes = Math.max(deepestPartBytes, part.stackBytes());
    partOut.end();
    target.finish();

    out.load(variables.closureSlot);
    if (variables.varargsSlot == Variables.NO_SLOT) {
      out.constant(null);
    } else {
      out.load(variables.varargsSlot);
    }
    out.load(variables.frameSlot);
    out.state();
    out.code.visitMethodInsn(
        INVOKESTATIC, target.name, FunctionGenerator.BODY, PART_DESCRIPTOR, false);
  }

  /** The stack that this method and the parts under it may take. */
  int stackBytes() {
    return out.frameBytes() + deepestPartBytes;
  }
}
