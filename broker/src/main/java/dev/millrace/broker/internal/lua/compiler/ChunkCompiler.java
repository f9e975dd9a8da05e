package dev.millrace.broker.internal.lua.compiler;

import dev.millrace.broker.internal.lua.runtime.LuaClosure;
import dev.millrace.broker.internal.lua.runtime.LuaFunction;
import dev.millrace.broker.internal.lua.runtime.Relay;
import dev.millrace.broker.internal.lua.syntax.FunctionBody;
import dev.millrace.broker.internal.lua.syntax.Parser;
import dev.millrace.broker.internal.lua.value.ChunkName;
import dev.millrace.broker.internal.lua.value.MemoryBudget;
import java.util.function.Supplier;

/** Compiles chunks of Lua source. Any thread may call it. */
public final class ChunkCompiler {
  /** How deep a parse, or a walk over a tree, may recurse on the caller's own stack. */
  static final int SHALLOW_LEVELS = 48;

  /** About what the tree, and later the classes, take for each byte of source. */
  private static final int BYTES_PER_SOURCE_BYTE = 64;

  private static final int BYTES_PER_CHUNK = 16 << 10;

  // Measured without compressed references. With them, code takes about a quarter less.
  private static final int KEPT_BYTES_PER_CHUNK = 3250;
  private static final int KEPT_BYTES_PER_FUNCTION = 1000;
  private static final int KEPT_BYTES_PER_TOKEN = 68;

  private ChunkCompiler() {}

  /**
   * Checks the whole source now. The code of each function is generated when it is first called.
   *
   * @throws LuaError if the source is not valid, or too large for the budget
   */
  public static LuaFunction compile(byte[] source, String chunkName, MemoryBudget budget) {
    long bytes = BYTES_PER_CHUNK + (long) BYTES_PER_SOURCE_BYTE * source.length;
    budget.require(bytes);
    ChunkName name = new ChunkName(chunkName);
    FunctionBody main;
    try {
      main = Parser.parse(source, name, SHALLOW_LEVELS);
    } catch (Parser.NeedsLargeStack deep) {
      main = onLargeStack(() -> Parser.parse(source, name, Integer.MAX_VALUE));
    }
    ChunkLoader loader = new ChunkLoader(name, keptBytes(main, source));
    budget.charge(loader, bytes);
    return new LuaClosure(loader.prototype(main), 0);
  }

  /** What the tree and the classes take on the heap, once every function has been called. */
  private static long keptBytes(FunctionBody main, byte[] source) {
    return KEPT_BYTES_PER_CHUNK
        + (long) KEPT_BYTES_PER_FUNCTION * main.chunkFunctions()
        + (long) KEPT_BYTES_PER_TOKEN * main.chunkTokens()
        + 2L * source.length;
  }

  static <T> T onLargeStack(Supplier<T> task) {
    try (Relay relay = new Relay()) {
      return relay.onLargeStack(task);
    }
  }
}
