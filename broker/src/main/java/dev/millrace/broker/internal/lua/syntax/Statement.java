package dev.millrace.broker.internal.lua.syntax;

import java.util.List;

/** A statement. A {@code line} is the one that an error in it reports. */
public sealed interface Statement {
  /** {@code local variables = values} */
  record Declare(List<Variable> variables, List<Expression> values) implements Statement {}

  /** {@code local function variable ... end} */
  record DeclareFunction(Variable variable, FunctionBody function) implements Statement {}

  /** {@code targets = values} */
  record Assign(List<Expression> targets, List<Expression> values, int line) implements Statement {}

  /** A call whose results are dropped. */
  record Evaluate(Expression call) implements Statement {}

  /** {@code do body end} */
  record Block(List<Statement> body) implements Statement {}

  /** One test of an {@code if}. An {@code elseif} is another one, alone in {@code otherwise}. */
  record If(Expression condition, List<Statement> then, List<Statement> otherwise)
      implements Statement {}

  /** {@code while condition do body end} */
  record While(Expression condition, List<Statement> body, int line) implements Statement {}

  /** {@code repeat body until condition} */
  record Repeat(List<Statement> body, Expression condition, int line) implements Statement {}

  /** A numeric {@code for}, whose bounds are the start, the limit and the step. */
  record NumericFor(Variable variable, List<Expression> bounds, List<Statement> body, int line)
      implements Statement {}

  /** {@code for variables in values do body end} */
  record GenericFor(
      List<Variable> variables, List<Expression> values, List<Statement> body, int line)
      implements Statement {}

  /** {@code return values} */
  record Return(List<Expression> values) implements Statement {}

  /** {@code break} */
  record Break() implements Statement {}

  /** Statements that the compiler has moved to a method of their own. They open no scope. */
  record Outlined(List<Statement> body) implements Statement {}
}
