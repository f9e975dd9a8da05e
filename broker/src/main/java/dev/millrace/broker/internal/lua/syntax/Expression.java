package dev.millrace.broker.internal.lua.syntax;

import dev.millrace.broker.internal.lua.value.LuaString;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** An expression. A {@code line} is the one that an error in it reports. */
public sealed interface Expression {
  /** Whether it gives any number of values when it ends a list. */
  default boolean isOpen() {
    return this instanceof Call
        || this instanceof Varargs
        || (this instanceof Outlined part && part.inner().isOpen());
  }

  /** A literal nil, boolean, number or string. */
  record Constant(@Nullable Object value) implements Expression {}

  /** {@code ...} */
  record Varargs() implements Expression {}

  /** A local variable of this function or of one around it. */
  record Local(Variable variable) implements Expression {}

  /** A global variable. */
  record Global(LuaString name, int line) implements Expression {}

  /** {@code table[key]} or {@code table.key}. */
  record Index(Expression table, Expression key, int line) implements Expression {}

  /** {@code target(arguments)} or {@code target:method(arguments)}. */
  record Call(Expression target, @Nullable LuaString method, List<Expression> arguments, int line)
      implements Expression {}

  /** {@code function ... end} */
  record Closure(FunctionBody function) implements Expression {}

  /** Any binary operator but concatenation. */
  record Binary(Operator operator, Expression left, Expression right, int line)
      implements Expression {}

  /** A whole chain of {@code ..} operators. */
  record Concat(List<Expression> pieces, int line) implements Expression {}

  /** {@code not operand} */
  record Not(Expression operand) implements Expression {}

  /** {@code -operand} */
  record Negate(Expression operand, int line) implements Expression {}

  /** {@code #operand} */
  record Length(Expression operand, int line) implements Expression {}

  /** An open expression in parentheses. */
  record FirstValue(Expression inner) implements Expression {}

  /** A table constructor. {@code items} leaves out an open last item. */
  record Table(List<Field> fields, int items, int keyed) implements Expression {}

  /** An expression that the compiler has moved to a method of its own. */
  record Outlined(Expression inner) implements Expression {}
}
