package dev.millrace.broker.internal.script;

import static dev.millrace.broker.internal.command.Flag.ALLOW_BUSY;
import static dev.millrace.broker.internal.command.Flag.NOSCRIPT;
import static dev.millrace.broker.internal.command.Flag.STALE;

import dev.millrace.broker.internal.command.Call;
import dev.millrace.broker.internal.command.CommandTable;
import dev.millrace.broker.internal.command.Declaration;
import dev.millrace.broker.internal.command.Group;
import dev.millrace.broker.internal.engine.Engine;
import dev.millrace.broker.internal.reply.ErrorReply;
import org.jspecify.annotations.Nullable;

/** {@code EVAL}, {@code EVALSHA} and {@code SCRIPT}. */
final class ScriptCommands {
  private static final String NO_SCRIPT = "NOSCRIPT No matching script. Please use EVAL.";

  private final Engine engine;
  private final Supervisor supervisor;
  private final ScriptCache cache;
  private @Nullable Interpreter interpreter;

  ScriptCommands(Engine engine, Supervisor supervisor, ScriptCache cache) {
    this.engine = engine;
    this.supervisor = supervisor;
    this.cache = cache;
  }

  void declare() {
    CommandTable.Family family = engine.commands().family(Group.SCRIPTING);
    Invocations.declare(
        family,
        "EVAL",
        "script",
        "Runs a Lua script atomically.",
        this::eval,
        call -> cache.remember(call.arg(1)));
    Invocations.declare(
        family,
        "EVALSHA",
        "sha1",
        "Runs the known script that has this digest.",
        this::evalSha,
        call -> cache.find(call.arg(1)));
    Declaration script = family.container("SCRIPT").summary("Manages the known Lua scripts.");
    script
        .subcommand("LOAD", 3, call -> call.reply().bulk(cache.load(call.arg(2)).name()))
        .syntax("script")
        .summary("Compiles and keeps a script, and gives its digest.")
        .flags(NOSCRIPT, STALE);
    script
        .subcommand("EXISTS", -3, this::exists)
        .syntax("sha1...")
        .summary("Tells which digests belong to known scripts.")
        .flags(NOSCRIPT);
    script
        .subcommand("FLUSH", -2, this::flush)
        .syntax("[ASYNC|SYNC]")
        .summary("Forgets every script.")
        .flags(NOSCRIPT);
    script
        .subcommand("KILL", 2, call -> supervisor.kill(call, ScriptKind.SCRIPT))
        .summary("Ends a slow script that has not written.")
        .flags(NOSCRIPT, ALLOW_BUSY);
    script
        .subcommand("DEBUG", 3, ScriptCommands::debug)
        .syntax("NO")
        .summary("Confirms that debugging is off; there is no Lua debugger.")
        .flags(NOSCRIPT);
  }

  private void eval(Call call) {
    int keyCount = Invocations.keyCount(call, ErrorReply.NOT_AN_INTEGER);
    interpreter().run(call, cache.remember(call.arg(1)), keyCount);
  }

  private void evalSha(Call call) {
    if (call.arg(1).length != Sha1.HEX_LENGTH) {
      throw new ErrorReply(NO_SCRIPT);
    }
    int keyCount = Invocations.keyCount(call, ErrorReply.NOT_AN_INTEGER);
    Script script = cache.find(call.arg(1));
    if (script == null) {
      throw new ErrorReply(NO_SCRIPT);
    }
    interpreter().run(call, script, keyCount);
  }

  private void exists(Call call) {
    call.reply().array(call.count() - 2);
    call.argsFrom(2).forEach(digest -> call.reply().integer(cache.contains(digest) ? 1 : 0));
  }

  private void flush(Call call) {
    if (!Invocations.hasValidFlushMode(call)) {
      throw new ErrorReply("ERR SCRIPT FLUSH only support SYNC|ASYNC option");
    }
    cache.clear();
    interpreter = null;
    call.reply().ok();
  }

  private static void debug(Call call) {
    if (call.is(2, "YES") || call.is(2, "SYNC")) {
      throw new ErrorReply("ERR Millrace has no Lua debugger");
    }
    if (!call.is(2, "NO")) {
      throw new ErrorReply("ERR Use SCRIPT DEBUG YES/SYNC/NO");
    }
    call.reply().ok();
  }

  private Interpreter interpreter() {
    if (interpreter == null) {
      interpreter = new Interpreter(engine, supervisor, ScriptKind.SCRIPT);
    }
    return interpreter;
  }
}
