package dev.millrace.broker.internal.lua.runtime;

import org.jspecify.annotations.Nullable;

/** A local variable that closures share and that is assigned to after its declaration. */
public final class Cell {
  public @Nullable Object value;

  public static Cell of(@Nullable Object value) {
    Cell cell = new Cell();
    cell.value = value;
    return cell;
  }
}
