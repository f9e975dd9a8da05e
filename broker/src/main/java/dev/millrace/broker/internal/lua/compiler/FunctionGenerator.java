package dev.millrace.broker.internal.lua.compiler;

import static org.objectweb.asm.Opcodes.ACC_FINAL;
import static org.objectweb.asm.Opcodes.ACC_PUBLIC;
import static org.objectweb.asm.Opcodes.ACC_STATIC;
import static org.objectweb.asm.Opcodes.ARETURN;
import static org.objectweb.asm.Opcodes.GETSTATIC;
import static org.objectweb.asm.Opcodes.IFNE;
import static org.objectweb.asm.Opcodes.INVOKESPECIAL;
import static org.objectweb.asm.Opcodes.INVOKESTATIC;
import static org.objectweb.asm.Opcodes.RETURN;

import dev.millrace.broker.internal.lua.runtime.LuaFunction;
import dev.millrace.broker.internal.lua.runtime.Prototype;
import dev.millrace.broker.internal.lua.syntax.FunctionBody;
import dev.millrace.broker.internal.lua.syntax.Variable;
import org.objectweb.asm.Label;
import org.objectweb.asm.Type;

/**
 * Generates the class of one Lua function: a static method with the function's own parameters, and
 * the methods of {@link Prototype.Code}, which lead to it.
 */
final class FunctionGenerator {
  static final String BODY = "body";

  /** HotSpot does not compile a larger method. */
  private static final int MAX_METHOD_BYTES = 8000;

  /** A function with more tokens than this cannot fit, so it is not even tried in one piece. */
  private static final int MAX_TOKENS_IN_ONE_PIECE = 4000;

  private static final String FRAME_BYTES = "FRAME_BYTES";

  private final FunctionBody function;
  private final ClassBuilder target;
  private final int parameterCount;

  private FunctionGenerator(ChunkLoader loader, String className, FunctionBody function) {
    this.function = function;
    this.target = new ClassBuilder(loader, className, Prototype.Code.class);
    this.parameterCount = function.parameters().size();
  }

  static void generate(ChunkLoader loader, String className, FunctionBody function) {
    if (function.tokens() > MAX_TOKENS_IN_ONE_PIECE
        || !new FunctionGenerator(loader, className, function).tryBuild(false)) {
      new FunctionGenerator(loader, className, function).tryBuild(true);
    }
  }

  /** The closure, the parameters, the extra arguments if it takes any, and the state. */
  static String bodyDescriptor(FunctionBody function) {
    return "("
        + ClassBuilder.CLOSURE
        + ClassBuilder.OBJECT.repeat(function.parameters().size())
        + (function.isVariadic() ? ClassBuilder.ARRAY : "")
        + ClassBuilder.STATE
        + ")"
        + ClassBuilder.OBJECT;
  }

  private boolean tryBuild(boolean split) {
    Emitter out = target.method(ACC_STATIC, BODY, bodyDescriptor(function));
    int varargsSlot = function.isVariadic() ? parameterCount + 1 : Variables.NO_SLOT;
    out.stateIsIn(Math.max(parameterCount, varargsSlot) + 1);
    enterFrame(out, varargsSlot);
    int frameSlot = Variables.NO_SLOT;
    if (split) {
      out.newArray(function.registers());
      frameSlot = out.stash();
    }
    Variables variables = new Variables(out, function, 0, varargsSlot, frameSlot);
    declareParameters(out, variables);
    MethodGenerator method = new MethodGenerator(out, variables);
    method.statements.functionBody(
        split ? Splitter.split(function.statements()) : function.statements());
    out.state();
    loadFrameBytes(out);
    out.call(Helper.LEAVE);
    out.op(ARETURN);
    if (!split && out.codeBytes() > MAX_METHOD_BYTES) {
      return false;
    }
    target.writer.visitField(ACC_STATIC | ACC_FINAL, FRAME_BYTES, "I", null, method.stackBytes());
    out.end();
    addConstructor();
    addArrayEntry();
    if (!function.isVariadic()) {
      addDirectEntry();
    }
    target.finish();
    return true;
  }

  private void enterFrame(Emitter out, int varargsSlot) {
    Label entered = new Label();
    out.state();
    loadFrameBytes(out);
    out.call(Helper.ENTER);
    out.jump(IFNE, entered);
    out.state();
    out.load(0);
    out.constant(target.loader.prototype(function));
    out.call(Helper.WITH_PROTOTYPE);
    out.newArray(parameterCount);
    for (int i = 0; i < parameterCount; i++) {
      int slot = i + 1;
      out.fill(i, () -> out.load(slot));
    }
    if (varargsSlot != Variables.NO_SLOT) {
      out.load(varargsSlot);
      out.call(Helper.JOIN);
    }
    out.call(Helper.ENTER_ON_LARGE_STACK);
    out.op(ARETURN);
    out.place(entered);
  }

  private void declareParameters(Emitter out, Variables variables) {
    for (int i = 0; i < parameterCount; i++) {
      variables.declareParameter(function.parameters().get(i), i + 1);
    }
    Variable argumentTable = function.argumentTable();
    if (argumentTable != null) {
      out.load(variables.varargsSlot);
      out.callWithState(Helper.ARGUMENT_TABLE);
      variables.declare(argumentTable);
    }
  }

  /** The size is a field because it is known only after the code that uses it. */
  private void loadFrameBytes(Emitter out) {
    out.code.visitFieldInsn(GETSTATIC, target.name, FRAME_BYTES, "I");
  }

  private void addConstructor() {
    Emitter out = target.method(ACC_PUBLIC, "<init>", "()V");
    out.load(0);
    out.code.visitMethodInsn(
        INVOKESPECIAL, Type.getInternalName(Prototype.Code.class), "<init>", "()V", false);
    out.op(RETURN);
    out.end();
  }

  private void addArrayEntry() {
    Emitter out = startEntry(ClassBuilder.ARRAY);
    for (int i = 0; i < parameterCount; i++) {
      out.load(2);
      out.integer(i);
      out.call(Helper.ARGUMENT);
    }
    if (function.isVariadic()) {
      out.load(2);
      out.integer(parameterCount);
      out.call(Helper.ARGUMENTS_FROM);
    }
    endEntry(out, 3);
  }

  private void addDirectEntry() {
    int firstArgumentSlot = 3;
    Emitter out = startEntry("I" + ClassBuilder.OBJECT.repeat(LuaFunction.DIRECT_ARGUMENTS));
    for (int i = 0; i < parameterCount; i++) {
      if (i < LuaFunction.DIRECT_ARGUMENTS) {
        out.load(firstArgumentSlot + i);
      } else {
        out.constant(null);
      }
    }
    endEntry(out, firstArgumentSlot + LuaFunction.DIRECT_ARGUMENTS);
  }

  private Emitter startEntry(String arguments) {
    Emitter out =
        target.method(
            ACC_PUBLIC,
            "run",
            "("
                + ClassBuilder.CLOSURE
                + arguments
                + ClassBuilder.STATE
                + ")"
                + ClassBuilder.OBJECT);
    out.load(1);
    return out;
  }

  private void endEntry(Emitter out, int stateSlot) {
    out.load(stateSlot);
    out.code.visitMethodInsn(INVOKESTATIC, target.name, BODY, bodyDescriptor(function), false);
    out.op(ARETURN);
    out.end();
  }
}
