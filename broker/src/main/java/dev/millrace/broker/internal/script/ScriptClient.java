package dev.millrace.broker.internal.script;

import static java.util.Objects.requireNonNull;

import dev.millrace.broker.internal.bytes.Doubles;
import dev.millrace.broker.internal.bytes.Longs;
import dev.millrace.broker.internal.command.CommandSpec;
import dev.millrace.broker.internal.command.Flag;
import dev.millrace.broker.internal.command.Restrictions;
import dev.millrace.broker.internal.engine.Engine;
import dev.millrace.broker.internal.lua.runtime.LuaState;
import dev.millrace.broker.internal.lua.value.LuaError;
import dev.millrace.broker.internal.lua.value.LuaString;
import dev.millrace.broker.internal.lua.value.NumberFormat;
import dev.millrace.broker.internal.session.Client;
import dev.millrace.broker.internal.session.Session;
import org.jspecify.annotations.Nullable;

/** The client whose commands are those of {@code redis.call}. Each run uses it in turn. */
final class ScriptClient implements Client {
  /**
   * A command counts as this much work, so that the time is checked every few dozen commands. Any
   * of them may be slow.
   */
  private static final int WORK_PER_COMMAND = 32;

  private static final String NO_ARGUMENTS =
      "ERR Please specify at least one argument for this redis lib call";
  private static final String BAD_ARGUMENT =
      "ERR Lua redis lib command arguments must be strings or integers";

  private final Engine engine;
  private final LuaSink sink = new LuaSink();
  private final Session session;
  private Supervisor.@Nullable Watch watch;
  private boolean readOnly;

  /** The thread that holds the engine for the running script. */
  private @Nullable Thread holder;

  ScriptClient(Engine engine) {
    this.engine = engine;
    session = engine.sessions().openUnlisted(this);
  }

  /** Starts a run in the caller's database, speaking RESP2. */
  void begin(Session caller, Supervisor.Watch watch, boolean readOnly) {
    session.select(caller.databaseIndex());
    session.actFor(caller);
    holder = Thread.currentThread();
    sink.useResp3(false);
    this.watch = watch;
    this.readOnly = readOnly;
  }

  void end() {
    watch = null;
    holder = null;
    session.actFor(session);
  }

  /** The Lua runtime calls this now and then while a script runs. */
  void checkTime() {
    abortIf(requireNonNull(watch).checkTime());
  }

  /** {@code redis.call}. */
  @Nullable Object call(LuaState state, @Nullable Object[] arguments) {
    Object reply = protectedCall(state, arguments);
    if (sink.isFailure()) {
      throw LuaError.withValue(reply);
    }
    return reply;
  }

  /** {@code redis.pcall}. */
  @Nullable Object protectedCall(LuaState state, @Nullable Object[] arguments) {
    state.work(WORK_PER_COMMAND);
    sink.begin(state.memory());
    byte[][] args = toCommand(arguments);
    if (args == null) {
      refuse(argumentError(arguments));
    } else {
      execute(args);
    }
    return sink.take();
  }

  /** {@code redis.acl_check_cmd}. */
  boolean isPermitted(@Nullable Object[] arguments) {
    byte[][] args = toCommand(arguments);
    if (args == null) {
      throw Fields.failure(argumentError(arguments));
    }
    CommandSpec spec = engine.commands().resolve(args);
    if (spec == null) {
      throw Fields.failure("ERR Invalid command passed to redis.acl_check_cmd()");
    }
    if (!spec.accepts(args.length)) {
      throw Fields.failure("ERR Wrong number of args for redis.acl_check_cmd()");
    }
    Restrictions restrictions = Restrictions.of(session);
    return restrictions == null || restrictions.permits(session, spec, args);
  }

  @Override
  public LuaSink replies() {
    return sink;
  }

  @Override
  public void useResp3(boolean resp3) {
    sink.useResp3(resp3);
  }

  @Override
  public boolean retractNestedReply(long mark) {
    sink.retract();
    return true;
  }

  // Its replies never leave the engine, and no command that ends a connection may run in a script.
  @Override
  public void seal(long position) {}

  @Override
  public void deliver() {}

  @Override
  public void disconnect(boolean orderly) {}

  private void execute(byte[][] args) {
    // A coroutine or a deep call runs on a thread of its own.
    engine.lock().actFor(requireNonNull(holder));
    CommandSpec spec = engine.commands().resolve(args);
    if (spec == null) {
      refuse("ERR Unknown Redis command called from script");
      return;
    }
    String refusal = refusal(spec, args);
    if (refusal != null) {
      engine.stats().countRejection(spec);
      refuse(refusal);
      return;
    }
    if (hasEffects(spec)) {
      abortIf(requireNonNull(watch).checkEffects(spec, args));
    }
    try {
      engine.dispatcher().runNested(session, spec, args);
    } catch (OutOfMemoryError e) {
      // Lua would make this an ordinary error, but the command may be half done.
      throw new IllegalStateException("out of memory in " + spec.name(), e);
    }
  }

  private void refuse(String error) {
    engine.stats().countError(error);
    sink.error(error);
  }

  private @Nullable String refusal(CommandSpec spec, byte[][] args) {
    if (!spec.accepts(args.length)) {
      return "ERR Wrong number of args calling Redis command from script";
    }
    if (spec.has(Flag.NOSCRIPT)) {
      return "ERR This Redis command is not allowed from script";
    }
    Restrictions restrictions = Restrictions.of(session);
    String denial =
        restrictions == null
            ? null
            : restrictions.refusal(session, spec, args, Restrictions.Stage.SCRIPT);
    if (denial != null) {
      return denial;
    }
    if (readOnly && hasEffects(spec)) {
      return "ERR Write commands are not allowed from read-only scripts.";
    }
    if (spec.has(Flag.WRITE) && engine.status().isReadOnlyReplica()) {
      return engine.writeRefusal();
    }
    String crossing = engine.isCluster() ? requireNonNull(watch).checkSlots(spec, args) : null;
    if (crossing != null) {
      return crossing;
    }

    return spec.has(Flag.WRITE) ? engine.writeRefusal() : null;
  }

  private static boolean hasEffects(CommandSpec spec) {
    return spec.has(Flag.WRITE) || spec.has(Flag.MAY_REPLICATE);
  }

  private static void abortIf(@Nullable String error) {
    if (error != null) {
      throw Fields.abort(error);
    }
  }

  /**
   * The command's words, which share the bytes of Lua's strings, or null if they are no command.
   */
  private static byte @Nullable [][] toCommand(@Nullable Object[] arguments) {
    byte[][] args = new byte[arguments.length][];
    for (int i = 0; i < args.length; i++) {
      if (arguments[i] instanceof LuaString text) {
        args[i] = text.bytes();
      } else if (arguments[i] instanceof Double number) {
        args[i] = format(number);
      } else {
        return null;
      }
    }
    return args.length == 0 ? null : args;
  }

  private static String argumentError(@Nullable Object[] arguments) {
    return arguments.length == 0 ? NO_ARGUMENTS : BAD_ARGUMENT;
  }

  /** Formats a number with every digit, while Lua's {@code tostring} keeps only 14. */
  private static byte[] format(double number) {
    if (number == 0) {
      return Longs.format(0);
    }
    return Double.isNaN(number) ? NumberFormat.toLuaString(number).bytes() : Doubles.format(number);
  }
}
