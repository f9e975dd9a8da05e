package dev.millrace.broker.internal.lua.compiler;

import static java.util.Objects.requireNonNull;
import static org.objectweb.asm.Opcodes.AASTORE;
import static org.objectweb.asm.Opcodes.ASTORE;
import static org.objectweb.asm.Opcodes.DSTORE;
import static org.objectweb.asm.Opcodes.GETFIELD;
import static org.objectweb.asm.Opcodes.PUTFIELD;
import static org.objectweb.asm.Opcodes.SWAP;

import dev.millrace.broker.internal.lua.runtime.Cell;
import dev.millrace.broker.internal.lua.runtime.LuaClosure;
import dev.millrace.broker.internal.lua.syntax.FunctionBody;
import dev.millrace.broker.internal.lua.syntax.Variable;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import org.objectweb.asm.Type;

/**
 * Where one generated method finds Lua variables. Normally each is a JVM local, and a double if it
 * is numeric. The methods of a split function share one array, the frame, instead.
 */
final class Variables {
  static final int NO_SLOT = -1;

  final FunctionBody function;
  final int closureSlot;
  final int varargsSlot;
  final int frameSlot;

  private final Emitter out;
  private final Set<Variable> numeric;
  private final Map<Variable, Integer> slots = new HashMap<>();

  Variables(Emitter out, FunctionBody function, int closureSlot, int varargsSlot, int frameSlot) {
    this.out = out;
    this.function = function;
    this.closureSlot = closureSlot;
    this.varargsSlot = varargsSlot;
    this.frameSlot = frameSlot;
    this.numeric = frameSlot == NO_SLOT ? NumericLocals.of(function) : Set.of();
  }

  boolean isNumeric(Variable variable) {
    return numeric.contains(variable);
  }

  boolean isOwn(Variable variable) {
    return variable.owner().equals(function);
  }

  void declareParameter(Variable parameter, int slot) {
    if (frameSlot == NO_SLOT && !parameter.isShared()) {
      slots.put(parameter, slot);
    } else {
      out.load(slot);
      declare(parameter);
    }
  }

  /** Makes a new instance of the variable from the top of the stack: a double, if it is numeric. */
  void declare(Variable variable) {
    if (variable.isShared()) {
      out.call(Helper.NEW_CELL);
    }
    if (frameSlot == NO_SLOT) {
      slots.put(variable, out.newSlots(isNumeric(variable) ? 2 : 1));
    }
    storeHolder(variable);
  }

  /** Assigns the top of the stack: a double, if the variable is numeric. */
  void assign(Variable variable) {
    if (variable.isShared()) {
      loadHolder(variable);
      out.cast(Cell.class);
      out.op(SWAP);
      cellValue(PUTFIELD);
    } else {
      storeHolder(variable);
    }
  }

  void load(Variable variable) {
    loadHolder(variable);
    if (variable.isShared()) {
      out.cast(Cell.class);
      cellValue(GETFIELD);
    }
  }

  void loadNumber(Variable variable) {
    out.loadNumber(slot(variable));
  }

  /** Pushes what a closure captures: the cell of a shared variable, and otherwise the value. */
  void loadHolder(Variable variable) {
    if (!isOwn(variable)) {
      out.load(closureSlot);
      int index = out.owner.loader.upvaluesOf(function).indexOf(variable);
      // What is not among the upvalues is a member of the same group, and so this very closure.
      if (index >= 0) {
        upvaluesOfClosure();
        out.element(index);
      }
    } else if (frameSlot != NO_SLOT) {
      out.load(frameSlot);
      out.element(variable.register());
    } else if (isNumeric(variable)) {
      loadNumber(variable);
      out.call(Helper.BOX);
    } else {
      out.load(slot(variable));
    }
  }

  /** Replaces the closure on top of the stack with its upvalues. */
  void upvaluesOfClosure() {
    out.code.visitFieldInsn(
        GETFIELD, Type.getInternalName(LuaClosure.class), "upvalues", ClassBuilder.ARRAY);
  }

  private void storeHolder(Variable variable) {
    if (frameSlot == NO_SLOT) {
      out.code.visitVarInsn(isNumeric(variable) ? DSTORE : ASTORE, slot(variable));
    } else {
      out.load(frameSlot);
      out.op(SWAP);
      out.integer(variable.register());
      out.op(SWAP);
      out.op(AASTORE);
    }
  }

  private void cellValue(int opcode) {
    out.code.visitFieldInsn(opcode, Type.getInternalName(Cell.class), "value", ClassBuilder.OBJECT);
  }

  private int slot(Variable variable) {
    return requireNonNull(slots.get(variable));
  }
}
