package dev.millrace.broker.internal.lua.runtime;

import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** What all closures of one function in the source share: its code, made on the first call. */
public final class Prototype {
  /** The base of generated classes. Its methods fit a call's arguments to the parameters. */
  public abstract static class Code {
    protected Code() {}

    public abstract @Nullable Object run(
        LuaClosure self, @Nullable Object[] arguments, LuaState state);

    public @Nullable Object run(
        LuaClosure self,
        int count,
        @Nullable Object a,
        @Nullable Object b,
        @Nullable Object c,
        LuaState state) {
      return run(self, Results.pack(count, a, b, c), state);
    }
  }

  /** The compiled source that a function is part of. Each function keeps all of it alive. */
  public record Chunk(long heapBytes) {}

  final Chunk chunk;

  private final Supplier<Code> generator;
  private @Nullable Code code;

  public Prototype(Chunk chunk, Supplier<Code> generator) {
    this.chunk = chunk;
    this.generator = generator;
  }

  Code code() {
    if (code == null) {
      code = generator.get();
    }
    return code;
  }
}
