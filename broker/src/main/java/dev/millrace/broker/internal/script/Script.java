package dev.millrace.broker.internal.script;

import dev.millrace.broker.internal.lua.runtime.LuaFunction;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * An {@code EVAL} script or a library's function, ready to run.
 *
 * @param name a script's digest or a function's name, as errors show it
 * @param flags null for a script without a shebang, which is judged command by command
 * @param writeHistory what its runs have shown so far
 */
record Script(
    ScriptKind kind,
    String name,
    LuaFunction body,
    @Nullable Set<ScriptFlag> flags,
    WriteHistory writeHistory) {
  /** A script runs as a trial, which can be undone, until it is known to write little. */
  static final class WriteHistory {
    boolean hasWritten;
    boolean hasWrittenMuch;
  }

  Script(ScriptKind kind, String name, LuaFunction body, @Nullable Set<ScriptFlag> flags) {
    this(kind, name, body, flags, new WriteHistory());
  }

  boolean has(ScriptFlag flag) {
    return flags != null && flags.contains(flag);
  }

  /** Whether it counts as a write before it has run. */
  boolean declaresWrites() {
    return flags != null && !flags.contains(ScriptFlag.NO_WRITES);
  }
}
