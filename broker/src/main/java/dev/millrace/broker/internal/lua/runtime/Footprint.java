package dev.millrace.broker.internal.lua.runtime;

import dev.millrace.broker.internal.lua.value.LuaString;
import dev.millrace.broker.internal.lua.value.LuaTable;
import java.util.ArrayDeque;
import java.util.Collections;
import java.util.Deque;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Estimates the heap that functions keep alive between runs, by walking what they can reach. */
public final class Footprint {
  private static final int OBJECT_BYTES = 48;
  private static final int UPVALUE_BYTES = 24;
  private static final int CODE_BYTES = 512;

  /** Remembering a shorter string would cost about as much as counting it twice. */
  private static final int MIN_REMEMBERED_LENGTH = 32;

  private final Set<Object> seen = Collections.newSetFromMap(new IdentityHashMap<>());
  private final Deque<Object> unvisited = new ArrayDeque<>();
  private long bytes;

  private Footprint() {}

  /** The estimate, or some figure above {@code limitBytes} as soon as it has passed that. */
  public static long bytesOf(List<LuaFunction> roots, long limitBytes) {
    Footprint walk = new Footprint();
    roots.forEach(walk::reach);
    while (!walk.unvisited.isEmpty() && walk.bytes <= limitBytes) {
      walk.visit(walk.unvisited.pop());
    }
    return walk.bytes;
  }

  private void reach(@Nullable Object value) {
    if (value instanceof LuaString string) {
      if (string.length() < MIN_REMEMBERED_LENGTH || seen.add(string.bytes())) {
        bytes += OBJECT_BYTES + (long) string.length();
      }
    } else if (value != null && !(value instanceof Double) && seen.add(value)) {
      bytes += OBJECT_BYTES;
      unvisited.push(value);
    }
  }

  private void visit(Object value) {
    // Read-only tables are the host's.
    if (value instanceof LuaTable table && !table.isReadOnly()) {
      bytes += table.slotBytes();
      table.forEachReference(this::reach);
    } else if (value instanceof LuaClosure closure) {
      reach(closure.prototype);
      reach(closure.upvalues);
    } else if (value instanceof Object[] upvalues) {
      bytes += (long) UPVALUE_BYTES * upvalues.length;
      for (Object upvalue : upvalues) {
        reach(upvalue);
      }
    } else if (value instanceof Cell cell) {
      reach(cell.value);
    } else if (value instanceof LuaCoroutine coroutine) {
      reach(coroutine.body);
    } else if (value instanceof Prototype prototype) {
      reach(prototype.chunk);
    } else if (value instanceof Prototype.Chunk chunk) {
      bytes += chunk.heapBytes();
    } else if (value instanceof LuaFunction) {
      bytes += CODE_BYTES;
    }
  }
}
