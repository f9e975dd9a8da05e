package dev.millrace.broker.internal.lua.runtime;

import dev.millrace.broker.internal.lua.value.ChunkName;
import org.jspecify.annotations.Nullable;

/** A place in a script where something can fail, with what an error message says about it. */
public final class Site {
  /** How the source names a value: {@code local 'x'} has the kind "local" and the name "x". */
  public record Operand(String kind, String name) {}

  private final ChunkName chunk;
  private final int line;
  private final boolean call;
  private final @Nullable Operand[] operands;

  public Site(ChunkName chunk, int line, boolean call, @Nullable Operand[] operands) {
    this.chunk = chunk;
    this.line = line;
    this.call = call;
    this.operands = operands;
  }

  /** The chunk name as it was given, such as {@code @user_script}. */
  public String source() {
    return chunk.source();
  }

  public int line() {
    return line;
  }

  String prefix() {
    return chunk.inRuntimeErrors() + ":" + line + ": ";
  }

  @Nullable Operand callee() {
    return call ? operand(0) : null;
  }

  @Nullable Operand operand(int index) {
    return index >= 0 && index < operands.length ? operands[index] : null;
  }
}
