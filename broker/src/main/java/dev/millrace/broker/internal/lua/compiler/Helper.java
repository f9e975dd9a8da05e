package dev.millrace.broker.internal.lua.compiler;

import static org.objectweb.asm.Opcodes.INVOKESTATIC;
import static org.objectweb.asm.Opcodes.INVOKEVIRTUAL;

import dev.millrace.broker.internal.lua.runtime.Arithmetic;
import dev.millrace.broker.internal.lua.runtime.Calls;
import dev.millrace.broker.internal.lua.runtime.Cell;
import dev.millrace.broker.internal.lua.runtime.Comparison;
import dev.millrace.broker.internal.lua.runtime.Concatenation;
import dev.millrace.broker.internal.lua.runtime.ForLoop;
import dev.millrace.broker.internal.lua.runtime.Indexing;
import dev.millrace.broker.internal.lua.runtime.LuaClosure;
import dev.millrace.broker.internal.lua.runtime.LuaState;
import dev.millrace.broker.internal.lua.runtime.Results;
import dev.millrace.broker.internal.lua.runtime.Values;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import org.objectweb.asm.MethodVisitor;
import org.objectweb.asm.Type;

/** The methods that generated code calls. Each name is unique in its class. */
enum Helper {
  ADD(Arithmetic.class, "add"),
  SUBTRACT(Arithmetic.class, "subtract"),
  MULTIPLY(Arithmetic.class, "multiply"),
  DIVIDE(Arithmetic.class, "divide"),
  MODULO(Arithmetic.class, "modulo"),
  POWER(Arithmetic.class, "power"),
  NEGATE(Arithmetic.class, "negate"),
  FLOOR_MODULO(Arithmetic.class, "floorModulo"),
  POW(Arithmetic.class, "pow"),
  EQUAL(Comparison.class, "equal"),
  EQUALS_NUMBER(Comparison.class, "equalsNumber"),
  LESS(Comparison.class, "less"),
  LESS_OR_EQUAL(Comparison.class, "lessOrEqual"),
  RAW_EQUALS(Values.class, "rawEquals"),
  IS_TRUE(Values.class, "isTrue"),
  BOX(Values.class, "box"),
  CONCAT_PAIR(Concatenation.class, "pair"),
  CONCAT_CHAIN(Concatenation.class, "chain"),
  GLOBAL(Indexing.class, "global"),
  GET(Indexing.class, "get"),
  GET_FIELD(Indexing.class, "getField"),
  GET_AT(Indexing.class, "getAt"),
  SET(Indexing.class, "set"),
  SET_AT(Indexing.class, "setAt"),
  LENGTH(Indexing.class, "length"),
  NEW_TABLE(Indexing.class, "newTable"),
  INIT_ITEM(Indexing.class, "initItem"),
  INIT_ITEMS(Indexing.class, "initItems"),
  INIT_FIELD(Indexing.class, "initField"),
  ARGUMENT_TABLE(Indexing.class, "argumentTable"),
  CALL(Calls.class, "call"),
  CALL_OPEN(Calls.class, "callOpen"),
  CALL_WITH_ARRAY(Calls.class, "callWithArray"),
  CALL_FROM(Calls.class, "from"),
  TAIL_CALL(Calls.class, "tailCall"),
  TAIL_CALL_WITH_ARRAY(Calls.class, "tailCallWithArray"),
  FIRST_RETURNED(Calls.class, "first"),
  ALL_RETURNED(Calls.class, "all"),
  SPREAD(Calls.class, "spread"),
  FIRST_RESULT(Results.class, "first"),
  RESULT(Results.class, "get"),
  ARGUMENT(Results.class, "at"),
  ARGUMENTS_FROM(Results.class, "from"),
  TO_ARRAY(Results.class, "toArray"),
  JOIN(Results.class, "join"),
  START_LOOP(ForLoop.class, "start"),
  ADVANCE_LOOP(ForLoop.class, "advance"),
  LOOP_VARIABLE(ForLoop.class, "variable"),
  LOOP_BOUND(ForLoop.class, "bound"),
  IN_RANGE(ForLoop.class, "inRange"),
  GLOBALS(LuaState.class, "globals"),
  ENTER(LuaState.class, "enter"),
  ENTER_ON_LARGE_STACK(LuaState.class, "enterOnLargeStack"),
  LEAVE(LuaState.class, "leave"),
  ITERATE(LuaState.class, "iterate"),
  NEW_CLOSURE(LuaClosure.class, "create"),
  WITH_PROTOTYPE(LuaClosure.class, "withPrototype"),
  NEW_CELL(Cell.class, "of"),
  CLAIM_CONSTANTS(ChunkLoader.class, "claimConstants");

  private final int opcode;
  private final String owner;
  private final String methodName;
  private final String descriptor;

  Helper(Class<?> owner, String methodName) {
    Method method = find(owner, methodName);
    this.opcode = Modifier.isStatic(method.getModifiers()) ? INVOKESTATIC : INVOKEVIRTUAL;
    this.owner = Type.getInternalName(owner);
    this.methodName = methodName;
    this.descriptor = Type.getMethodDescriptor(method);
  }

  void emit(MethodVisitor code) {
    code.visitMethodInsn(opcode, owner, methodName, descriptor, false);
  }

  private static Method find(Class<?> owner, String name) {
    for (Method method : owner.getMethods()) {
      if (method.getName().equals(name)) {
        return method;
      }
    }
    throw new IllegalArgumentException(name);
  }
}
