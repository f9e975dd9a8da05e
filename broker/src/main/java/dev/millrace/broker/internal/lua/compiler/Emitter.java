package dev.millrace.broker.internal.lua.compiler;

import static org.objectweb.asm.Opcodes.AALOAD;
import static org.objectweb.asm.Opcodes.AASTORE;
import static org.objectweb.asm.Opcodes.ACONST_NULL;
import static org.objectweb.asm.Opcodes.ALOAD;
import static org.objectweb.asm.Opcodes.ANEWARRAY;
import static org.objectweb.asm.Opcodes.ASTORE;
import static org.objectweb.asm.Opcodes.BIPUSH;
import static org.objectweb.asm.Opcodes.CHECKCAST;
import static org.objectweb.asm.Opcodes.DLOAD;
import static org.objectweb.asm.Opcodes.DSTORE;
import static org.objectweb.asm.Opcodes.DUP;
import static org.objectweb.asm.Opcodes.GETSTATIC;
import static org.objectweb.asm.Opcodes.ICONST_0;
import static org.objectweb.asm.Opcodes.SIPUSH;

import dev.millrace.broker.internal.lua.runtime.Site;
import org.jspecify.annotations.Nullable;
import org.objectweb.asm.Label;
import org.objectweb.asm.MethodVisitor;
import org.objectweb.asm.Type;

/** Writes the instructions of one method, and hands out its local slots. */
final class Emitter {
  final ClassBuilder owner;
  final MethodVisitor code;

  private int stateSlot;
  private int nextSlot;
  private int slotsUsed;

  Emitter(ClassBuilder owner, MethodVisitor code) {
    this.owner = owner;
    this.code = code;
  }

  /** Declares the slot of the method's last parameter, the {@code LuaState}. */
  void stateIsIn(int slot) {
    stateSlot = slot;
    nextSlot = slot + 1;
    slotsUsed = nextSlot;
  }

  int newSlots(int count) {
    nextSlot += count;
    slotsUsed = Math.max(slotsUsed, nextSlot);
    return nextSlot - count;
  }

  int slotMark() {
    return nextSlot;
  }

  void releaseSlots(int mark) {
    nextSlot = mark;
  }

  /** Moves the object on top of the stack to a new slot. */
  int stash() {
    int slot = newSlots(1);
    code.visitVarInsn(ASTORE, slot);
    return slot;
  }

  /** Moves the double on top of the stack to a new slot. */
  int stashNumber() {
    int slot = newSlots(2);
    code.visitVarInsn(DSTORE, slot);
    return slot;
  }

  void load(int slot) {
    code.visitVarInsn(ALOAD, slot);
  }

  void loadNumber(int slot) {
    code.visitVarInsn(DLOAD, slot);
  }

  void op(int opcode) {
    code.visitInsn(opcode);
  }

  void jump(int opcode, Label target) {
    code.visitJumpInsn(opcode, target);
  }

  void place(Label label) {
    code.visitLabel(label);
  }

  void cast(Class<?> type) {
    code.visitTypeInsn(CHECKCAST, Type.getInternalName(type));
  }

  void integer(int value) {
    if (value <= 5) {
      op(ICONST_0 + value);
    } else if (value <= Short.MAX_VALUE) {
      code.visitIntInsn(value <= Byte.MAX_VALUE ? BIPUSH : SIPUSH, value);
    } else {
      code.visitLdcInsn(value);
    }
  }

  void constant(@Nullable Object value) {
    if (value == null) {
      op(ACONST_NULL);
    } else {
      owner.loadConstant(code, value);
    }
  }

  void staticField(Class<?> holder, String name, String descriptor) {
    code.visitFieldInsn(GETSTATIC, Type.getInternalName(holder), name, descriptor);
  }

  void newArray(int length) {
    integer(length);
    code.visitTypeInsn(ANEWARRAY, Type.getInternalName(Object.class));
  }

  /** Replaces the array on top of the stack with one of its elements. */
  void element(int index) {
    integer(index);
    op(AALOAD);
  }

  /** Stores what {@code value} pushes in the array on top of the stack, which stays there. */
  void fill(int index, Runnable value) {
    op(DUP);
    integer(index);
    value.run();
    op(AASTORE);
  }

  void state() {
    load(stateSlot);
  }

  void call(Helper helper) {
    helper.emit(code);
  }

  void callWithState(Helper helper) {
    state();
    call(helper);
  }

  /** Calls a helper whose last parameters are the state and a site. */
  void callAt(Helper helper, int line, Site.@Nullable Operand... operands) {
    callAt(helper, new Site(owner.loader.chunk(), line, false, operands));
  }

  void callAt(Helper helper, Site site) {
    state();
    element(owner.loadSites(code, site));
    call(helper);
  }

  Site callSite(int line, Site.@Nullable Operand callee) {
    return new Site(owner.loader.chunk(), line, true, new Site.@Nullable Operand[] {callee});
  }

  int codeBytes() {
    Label here = new Label();
    place(here);
    return here.getOffset();
  }

  /** A generous guess at the stack that a call of this method takes, interpreted or compiled. */
  int frameBytes() {
    return 256 + 8 * slotsUsed + codeBytes() / 2;
  }

  void end() {
    code.visitMaxs(0, 0);
  }
}
