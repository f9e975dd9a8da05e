package dev.millrace.broker.internal.lua.syntax;

import java.util.List;

/** An entry in a table constructor. */
public sealed interface Field {
  /** A list item, which is {@code open} if it gives all the values of a call or of {@code ...}. */
  record Item(Expression value, int index, boolean open) implements Field {}

  /** {@code [key] = value} or {@code key = value}. */
  record Keyed(Expression key, Expression value, int itemsBefore, int line) implements Field {}

  /** Entries that the compiler has moved to a method of their own. */
  record Outlined(List<Field> fields) implements Field {}
}
