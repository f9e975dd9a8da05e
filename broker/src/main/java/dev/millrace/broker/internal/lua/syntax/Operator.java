package dev.millrace.broker.internal.lua.syntax;

import org.jspecify.annotations.Nullable;

/** The binary operators, with how tightly each binds to its left and to its right. */
public enum Operator {
  ADD(6, 6),
  SUBTRACT(6, 6),
  MULTIPLY(7, 7),
  DIVIDE(7, 7),
  MODULO(7, 7),
  POWER(10, 9),
  CONCAT(5, 4),
  EQUAL(3, 3),
  NOT_EQUAL(3, 3),
  LESS(3, 3),
  LESS_OR_EQUAL(3, 3),
  GREATER(3, 3),
  GREATER_OR_EQUAL(3, 3),
  AND(2, 2),
  OR(1, 1);

  static final int UNARY_PRIORITY = 8;

  final int leftPriority;
  final int rightPriority;

  Operator(int leftPriority, int rightPriority) {
    this.leftPriority = leftPriority;
    this.rightPriority = rightPriority;
  }

  public boolean isArithmetic() {
    return leftPriority >= ADD.leftPriority;
  }

  public boolean isComparison() {
    return leftPriority == EQUAL.leftPriority;
  }

  static @Nullable Operator of(Token token) {
    return switch (token) {
      case PLUS -> ADD;
      case MINUS -> SUBTRACT;
      case STAR -> MULTIPLY;
      case SLASH -> DIVIDE;
      case PERCENT -> MODULO;
      case CARET -> POWER;
      case CONCAT -> CONCAT;
      case EQUAL -> EQUAL;
      case NOT_EQUAL -> NOT_EQUAL;
      case LESS -> LESS;
      case LESS_OR_EQUAL -> LESS_OR_EQUAL;
      case GREATER -> GREATER;
      case GREATER_OR_EQUAL -> GREATER_OR_EQUAL;
      case AND -> AND;
      case OR -> OR;
      default -> null;
    };
  }
}
