package dev.millrace.broker.internal.lua.compiler;

import static org.objectweb.asm.Opcodes.DCMPG;
import static org.objectweb.asm.Opcodes.DCMPL;
import static org.objectweb.asm.Opcodes.GOTO;
import static org.objectweb.asm.Opcodes.IFEQ;
import static org.objectweb.asm.Opcodes.IFGE;
import static org.objectweb.asm.Opcodes.IFGT;
import static org.objectweb.asm.Opcodes.IFLE;
import static org.objectweb.asm.Opcodes.IFLT;
import static org.objectweb.asm.Opcodes.IFNE;
import static org.objectweb.asm.Opcodes.IFNONNULL;
import static org.objectweb.asm.Opcodes.IFNULL;
import static org.objectweb.asm.Opcodes.SWAP;

import dev.millrace.broker.internal.lua.syntax.Expression;
import dev.millrace.broker.internal.lua.syntax.Operator;
import org.objectweb.asm.Label;

/** Generates tests as jumps, so that no boolean is made only to be tested. */
final class ConditionGenerator {
  private final Emitter out;
  private final ExpressionGenerator expressions;

  ConditionGenerator(Emitter out, ExpressionGenerator expressions) {
    this.out = out;
    this.expressions = expressions;
  }

  /** Pushes the result of a comparison or of {@code not}. */
  void asValue(Expression condition) {
    Label isFalse = new Label();
    Label done = new Label();
    jumpIf(false, condition, isFalse);
    out.constant(true);
    out.jump(GOTO, done);
    out.place(isFalse);
    out.constant(false);
    out.place(done);
  }

  /** Jumps if the truth of the condition is {@code truth}, and otherwise falls through. */
  void jumpIf(boolean truth, Expression condition, Label target) {
    if (condition instanceof Expression.Not not) {
      jumpIf(!truth, not.operand(), target);
    } else if (condition instanceof Expression.Binary binary && binary.operator().isComparison()) {
      comparison(truth, binary, target);
    } else if (condition instanceof Expression.Binary binary && !binary.operator().isArithmetic()) {
      boolean decidingTruth = binary.operator() == Operator.OR;
      Label after = new Label();
      jumpIf(decidingTruth, binary.left(), decidingTruth == truth ? target : after);
      jumpIf(truth, binary.right(), target);
      out.place(after);
    } else {
      expressions.value(condition);
      out.call(Helper.IS_TRUE);
      out.jump(truth ? IFNE : IFEQ, target);
    }
  }

  private void comparison(boolean truth, Expression.Binary binary, Label target) {
    Operator operator = binary.operator();
    if (operator == Operator.EQUAL || operator == Operator.NOT_EQUAL) {
      equality(truth == (operator == Operator.EQUAL), binary, target);
      return;
    }
    boolean greater = operator == Operator.GREATER || operator == Operator.GREATER_OR_EQUAL;
    boolean strict = operator == Operator.GREATER || operator == Operator.LESS;
    if (expressions.isNumber(binary.left()) && expressions.isNumber(binary.right())) {
      expressions.number(binary.left());
      expressions.number(binary.right());
      // Either way NaN lands on the side where the comparison is false.
      out.op(greater ? DCMPL : DCMPG);
      int whenTrue = greater ? (strict ? IFGT : IFGE) : (strict ? IFLT : IFLE);
      int whenFalse = greater ? (strict ? IFLE : IFLT) : (strict ? IFGE : IFGT);
      out.jump(truth ? whenTrue : whenFalse, target);
    } else {
      expressions.operands(binary.left(), binary.right());
      if (greater) {
        out.op(SWAP);
      }
      out.callAt(strict ? Helper.LESS : Helper.LESS_OR_EQUAL, binary.line());
      out.jump(truth ? IFNE : IFEQ, target);
    }
  }

  private void equality(boolean equal, Expression.Binary binary, Label target) {
    Expression left = binary.left();
    Expression right = binary.right();
    if (right instanceof Expression.Constant constant && constant.value() == null) {
      expressions.value(left);
      out.jump(equal ? IFNULL : IFNONNULL, target);
      return;
    }
    if (expressions.isNumber(left) && expressions.isNumber(right)) {
      expressions.number(left);
      expressions.number(right);
      out.op(DCMPL);
      out.jump(equal ? IFEQ : IFNE, target);
      return;
    }
    if (expressions.isNumber(right)) {
      expressions.value(left);
      expressions.number(right);
      out.call(Helper.EQUALS_NUMBER);
    } else {
      expressions.operands(left, right);
      if (left instanceof Expression.Constant || right instanceof Expression.Constant) {
        out.call(Helper.RAW_EQUALS);
      } else {
        out.callAt(Helper.EQUAL, binary.line());
      }
    }
    out.jump(equal ? IFNE : IFEQ, target);
  }
}
