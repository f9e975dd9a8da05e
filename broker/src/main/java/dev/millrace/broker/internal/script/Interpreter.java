package dev.millrace.broker.internal.script;

import static dev.millrace.broker.internal.script.Invocations.FIRST_KEY;
import static java.util.Objects.requireNonNull;

import dev.millrace.broker.internal.command.Call;
import dev.millrace.broker.internal.command.Flag;
import dev.millrace.broker.internal.config.HeapShares;
import dev.millrace.broker.internal.engine.Engine;
import dev.millrace.broker.internal.lua.LuaRuntime;
import dev.millrace.broker.internal.lua.runtime.Footprint;
import dev.millrace.broker.internal.lua.runtime.LuaFunction;
import dev.millrace.broker.internal.lua.runtime.Results;
import dev.millrace.broker.internal.lua.runtime.Values;
import dev.millrace.broker.internal.lua.value.LuaError;
import dev.millrace.broker.internal.lua.value.LuaString;
import dev.millrace.broker.internal.lua.value.LuaTable;
import dev.millrace.broker.internal.reply.ErrorReply;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A Lua environment with the {@code redis} table, which runs the scripts of one kind. */
final class Interpreter {
  private static final LuaString KEYS = LuaString.of("KEYS");
  private static final LuaString ARGV = LuaString.of("ARGV");

  private final Engine engine;
  private final Supervisor supervisor;
  private final LuaRuntime lua = new LuaRuntime();
  private final ScriptClient client;
  private final Runnable hook;

  Interpreter(Engine engine, Supervisor supervisor, ScriptKind kind) {
    this.engine = engine;
    this.supervisor = supervisor;
    client = new ScriptClient(engine);
    hook = client::checkTime;
    RedisLibrary.install(lua.globals(), kind, client);
    LuaRuntime.lock(lua.globals());
    seedRandomNumbers();
  }

  /** Compiles a source whose shebang, if it has one, has been checked. */
  static LuaFunction compile(ScriptKind kind, byte[] source, HeapShares heap) {
    try {
      return LuaRuntime.compile(Shebang.strip(source), kind.chunkName, heap.stepBytes());
    } catch (LuaError error) {
      throw new ErrorReply(kind.compileErrorPrefix + error.getMessage());
    }
  }

  /** What a script's code takes. */
  static long keptBytes(Script script) {
    return Footprint.bytesOf(List.of(script.body()), Long.MAX_VALUE);
  }

  /** The error line for what a script raised, without its place. */
  static String describe(LuaError error) {
    Object value = error.value();
    if (value instanceof LuaTable table) {
      LuaString line = Values.toLuaString(table.get(Fields.ERR));
      return line == null ? "ERR unknown error" : Fields.line(line);
    }
    LuaString text = Values.toLuaString(value);
    if (text != null) {
      return "ERR " + Fields.line(text);
    }
    return "ERR " + (value instanceof Boolean ? value : Values.typeName(value));
  }

  HeapShares heap() {
    return engine.settings().heap();
  }

  LuaRuntime lua() {
    return lua;
  }

  /** Runs the script with the keys and arguments of the call, and replies to it. */
  void run(Call call, Script script, int keyCount) {
    boolean readOnlyCall = call.spec().has(Flag.READONLY);
    if (script.declaresWrites()) {
      checkMayWrite(readOnlyCall);
    }
    LuaTable keys = strings(call, FIRST_KEY, FIRST_KEY + keyCount);
    LuaTable arguments = strings(call, FIRST_KEY + keyCount, call.count());
    Object result;
    Supervisor.Watch watch = supervisor.begin(call, script);
    try (watch) {
      client.begin(call.session(), watch, readOnlyCall || script.has(ScriptFlag.NO_WRITES));
      result =
          script.kind() == ScriptKind.FUNCTION
              ? invoke(script.body(), keys, arguments)
              : invokeWithGlobals(script.body(), keys, arguments);
    } catch (LuaError error) {
      String place = error.source() == null ? "" : ", on " + error.source() + ":" + error.line();
      String line = describe(error) + " script: " + script.name() + place + ".";
      if (error.isOutOfMemory() || line.startsWith("OOM ")) {
        watch.undo(line);
      }
      fail(call, line, error.value());
      return;
    } finally {
      client.end();
    }
    if (result instanceof LuaTable table && table.get(Fields.ERR) instanceof LuaString error) {
      fail(call, Fields.errorLine(error), table);
    } else {
      ResultWriter.write(result, call.reply(), client.replies().isResp3(), heap().scriptBytes());
    }
  }

  /** A command's error that the script only passes on is not counted a second time. */
  private void fail(Call call, String line, @Nullable Object error) {
    if (!(error instanceof LuaTable table && Values.isTrue(table.get(Fields.COUNTED)))) {
      throw new ErrorReply(line);
    }
    engine.stats().countFailure(call.spec());
    call.reply().error(line);
  }

  private void checkMayWrite(boolean readOnlyCall) {
    String refusal = engine.writeRefusal();
    if (refusal != null) {
      throw new ErrorReply(refusal);
    }
    if (readOnlyCall) {
      throw new ErrorReply("ERR Can not execute a script with write flag using *_ro command.");
    }
  }

  private @Nullable Object invokeWithGlobals(LuaFunction body, LuaTable keys, LuaTable arguments) {
    LuaTable globals = lua.globals();
    globals.put(KEYS, keys);
    globals.put(ARGV, arguments);
    try {
      return invoke(body, Results.NONE);
    } finally {
      globals.put(KEYS, null);
      globals.put(ARGV, null);
    }
  }

  private @Nullable Object invoke(LuaFunction body, @Nullable Object... arguments) {
    return lua.call(body, heap().scriptBytes(), hook, arguments);
  }

  /**
   * Without a new seed, {@code math.random} would repeat the same numbers after every restart or
   * flush.
   */
  private void seedRandomNumbers() {
    LuaTable math = (LuaTable) requireNonNull(lua.globals().get(LuaString.of("math")));
    LuaFunction seed = (LuaFunction) requireNonNull(math.get(LuaString.of("randomseed")));
    lua.call(seed, heap().scriptBytes(), () -> {}, (double) engine.random().nextInt());
  }

  private static LuaTable strings(Call call, int from, int to) {
    @Nullable Object[] strings = new Object[to - from];
    for (int i = 0; i < strings.length; i++) {
      strings[i] = LuaString.wrap(call.arg(from + i));
    }
    return LuaTable.wrap(strings);
  }
}
