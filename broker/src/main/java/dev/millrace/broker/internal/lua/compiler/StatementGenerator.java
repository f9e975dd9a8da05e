package dev.millrace.broker.internal.lua.compiler;

import static org.objectweb.asm.Opcodes.DADD;
import static org.objectweb.asm.Opcodes.DSTORE;
import static org.objectweb.asm.Opcodes.DSUB;
import static org.objectweb.asm.Opcodes.GOTO;
import static org.objectweb.asm.Opcodes.IFEQ;
import static org.objectweb.asm.Opcodes.IF_ACMPEQ;
import static org.objectweb.asm.Opcodes.POP;

import dev.millrace.broker.internal.lua.runtime.Calls;
import dev.millrace.broker.internal.lua.runtime.Site;
import dev.millrace.broker.internal.lua.syntax.Expression;
import dev.millrace.broker.internal.lua.syntax.Statement;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.objectweb.asm.Label;

/**
 * Generates control flow. The operand stack is empty between statements, which lets a hot loop JIT.
 */
final class StatementGenerator {
  private static final List<String> BOUND_ROLES = List.of("initial value", "limit", "step");

  private final MethodGenerator method;
  private final Emitter out;
  private final Variables variables;

  /** Where {@code return} goes, with the results on the stack. */
  private final Label exit = new Label();

  /** Where {@code break} goes, or null if no loop of this method is open. */
  private @Nullable Label loopEnd;

  StatementGenerator(MethodGenerator method, Emitter out, Variables variables) {
    this.method = method;
    this.out = out;
    this.variables = variables;
  }

  /** Leaves the function's results on the stack. */
  void functionBody(List<Statement> body) {
    statements(body);
    method.expressions.array(List.of());
    out.place(exit);
  }

  private void partBody(List<Statement> body) {

    statements(body);
    signal("FELL_THROUGH");
    out.place(exit);
  }

  private void block(List<Statement> body) {
    int mark = out.slotMark();
    statements(body);
    out.releaseSlots(mark);
  }

  private void statements(List<Statement> body) {
    for (Statement statement : body) {
      statement(statement);
    }
  }

  private void statement(Statement statement) {
    if (statement instanceof Statement.Declare declare) {
      method.assignments.declare(declare);
    } else if (statement instanceof Statement.DeclareFunction declare) {
      method.assignments.declareFunction(declare);
    } else if (statement instanceof Statement.Assign assign) {
      method.assignments.assign(assign);
    } else if (statement instanceof Statement.Evaluate evaluate) {
      method.expressions.results(evaluate.call());
      out.op(POP);
    } else if (statement instanceof Statement.Block block) {
      block(block.body());
    } else if (statement instanceof Statement.If choice) {
      choose(choice);
    } else if (statement instanceof Statement.Return exiting) {
      returnValues(exiting.values());
    } else if (statement instanceof Statement.Break) {
      breakLoop();
    } else if (statement instanceof Statement.Outlined outlined) {
      callPart(outlined);
    } else {
      loop(statement);
    }
  }

  private void choose(Statement.If choice) {
    Label otherwise = new Label();
    Label end = new Label();
    method.conditions.jumpIf(false, choice.condition(), otherwise);
    block(choice.then());
    if (!choice.otherwise().isEmpty()) {
      out.jump(GOTO, end);
    }
    out.place(otherwise);
    block(choice.otherwise());
    out.place(end);
  }

  private void returnValues(List<Expression> values) {
    if (values.size() != 1) {
      method.expressions.array(values);
    } else if (values.get(0) instanceof Expression.Call call) {
      method.calls.tailCall(call);
    } else {
      method.expressions.results(values.get(0));
    }
    out.jump(GOTO, exit);
  }

  private void breakLoop() {
    if (loopEnd == null) {
      signal("BROKE");
    }
    out.jump(GOTO, loopEnd == null ? exit : loopEnd);
  }

  private void callPart(Statement.Outlined outlined) {
    Label next = new Label();
    int mark = out.slotMark();
    out.constant(null);
    method.callPart(part -> part.statements.partBody(outlined.body()));
    int outcome = out.stash();
    jumpOnSignal(outcome, "FELL_THROUGH", next);
    if (loopEnd != null) {
      jumpOnSignal(outcome, "BROKE", loopEnd);
    }
    out.load(outcome);
    out.jump(GOTO, exit);
    out.place(next);
    out.releaseSlots(mark);
  }

  private void jumpOnSignal(int outcomeSlot, String name, Label target) {
    out.load(outcomeSlot);
    signal(name);
    out.jump(IF_ACMPEQ, target);
  }

  private void signal(String name) {
    out.staticField(Calls.class, name, ClassBuilder.OBJECT);
  }

  private void loop(Statement statement) {
    Label outerEnd = loopEnd;
    Label top = new Label();
    Label end = new Label();
    int mark = out.slotMark();
    loopEnd = end;
    if (statement instanceof Statement.While loop) {
      out.place(top);
      out.callAt(Helper.ITERATE, loop.line());
      method.conditions.jumpIf(false, loop.condition(), end);
      statements(loop.body());
    } else if (statement instanceof Statement.Repeat loop) {
      out.place(top);
      out.callAt(Helper.ITERATE, loop.line());
      statements(loop.body());
      method.conditions.jumpIf(true, loop.condition(), end);
    } else if (statement instanceof Statement.NumericFor loop) {
      numericFor(loop, top, end);
    } else {
      genericFor((Statement.GenericFor) statement, top, end);
    }
    out.jump(GOTO, top);
    out.place(end);
    out.releaseSlots(mark);
    loopEnd = outerEnd;
  }

  private void numericFor(Statement.NumericFor loop, Label top, Label end) {
    int[] bounds = evaluateBounds(loop);
    int counter = bounds[0];
    int step = bounds[2];
    // Lua steps back once and then forward, which shows in the last bit of a fraction.
    stepCounter(counter, DSUB, step);
    out.place(top);
    stepCounter(counter, DADD, step);
    for (int bound : bounds) {
      out.loadNumber(bound);
    }
    out.call(Helper.IN_RANGE);
    out.jump(IFEQ, end);
    out.callAt(Helper.ITERATE, loop.line());
    out.loadNumber(counter);
    if (!variables.isNumeric(loop.variable())) {
      out.call(Helper.BOX);
    }
    variables.declare(loop.variable());
    statements(loop.body());
  }

  /** Evaluates all three before checking any, and returns their slots. */
  private int[] evaluateBounds(Statement.NumericFor loop) {
    int[] slots = new int[BOUND_ROLES.size()];
    for (int i = 0; i < slots.length; i++) {
      Expression bound = loop.bounds().get(i);
      if (method.expressions.isNumber(bound)) {
        method.expressions.number(bound);
        slots[i] = out.stashNumber();
      } else {
        method.expressions.value(bound);
        slots[i] = out.stash();
      }
    }
    for (int i = 0; i < slots.length; i++) {
      if (!method.expressions.isNumber(loop.bounds().get(i))) {
        out.load(slots[i]);
        out.code.visitLdcInsn(BOUND_ROLES.get(i));
        out.callAt(Helper.LOOP_BOUND, loop.line());
        slots[i] = out.stashNumber();
      }
    }
    return slots;
  }

  private void stepCounter(int counter, int opcode, int step) {
    out.loadNumber(counter);
    out.loadNumber(step);
    out.op(opcode);
    out.code.visitVarInsn(DSTORE, counter);
  }

  private void genericFor(Statement.GenericFor loop, Label top, Label end) {
    method.expressions.adjusted(loop.values(), 3);
    out.call(Helper.START_LOOP);
    int iteration = out.stash();
    out.place(top);
    out.load(iteration);
    out.callAt(
        Helper.ADVANCE_LOOP,
        out.callSite(loop.line(), new Site.Operand("local", "(for generator)")));
    out.jump(IFEQ, end);
    for (int i = 0; i < loop.variables().size(); i++) {
      out.load(iteration);
      out.integer(i);
      out.call(Helper.LOOP_VARIABLE);
      variables.declare(loop.variables().get(i));
    }
    statements(loop.body());
  }
}
