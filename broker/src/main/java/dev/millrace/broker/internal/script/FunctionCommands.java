package dev.millrace.broker.internal.script;

import static dev.millrace.broker.internal.command.Flag.ALLOW_BUSY;
import static dev.millrace.broker.internal.command.Flag.DENYOOM;
import static dev.millrace.broker.internal.command.Flag.NOSCRIPT;
import static dev.millrace.broker.internal.command.Flag.WRITE;

import dev.millrace.broker.internal.bytes.Bytes;
import dev.millrace.broker.internal.bytes.Glob;
import dev.millrace.broker.internal.command.Call;
import dev.millrace.broker.internal.command.CommandTable;
import dev.millrace.broker.internal.command.Declaration;
import dev.millrace.broker.internal.command.Group;
import dev.millrace.broker.internal.engine.Engine;
import dev.millrace.broker.internal.reply.ErrorReply;
import dev.millrace.broker.internal.reply.ReplySink;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;

/** {@code FCALL} and {@code FUNCTION}. */
final class FunctionCommands {
  private static final String ENGINE_NAME = "LUA";

  private final Supervisor supervisor;
  private final Functions functions;

  FunctionCommands(Supervisor supervisor, Functions functions) {
    this.supervisor = supervisor;
    this.functions = functions;
  }

  Declaration declare(Engine engine) {
    CommandTable.Family family = engine.commands().family(Group.SCRIPTING);
    Invocations.declare(
        family,
        "FCALL",
        "function",
        "Runs a library's function atomically.",
        this::fcall,
        call -> functions.find(call.text(1)));
    Declaration function =
        family.container("FUNCTION").summary("Manages the stored libraries of Lua functions.");
    function
        .subcommand("LOAD", -3, this::load)
        .syntax("[REPLACE] function-code")
        .summary("Stores a library, and gives its name.")
        .flags(WRITE, DENYOOM, NOSCRIPT);
    function
        .subcommand("DELETE", 3, this::delete)
        .syntax("library-name")
        .summary("Removes a library with its functions.")
        .flags(WRITE, NOSCRIPT);
    function
        .subcommand("FLUSH", -2, this::flush)
        .syntax("[ASYNC|SYNC]")
        .summary("Removes every library.")
        .flags(WRITE, NOSCRIPT);
    function
        .subcommand("LIST", -2, this::list)
        .syntax("[LIBRARYNAME library-name-pattern] [WITHCODE]")
        .summary("Describes the libraries and their functions.")
        .flags(NOSCRIPT);
    function
        .subcommand("STATS", 2, this::stats)
        .summary("Shows the running function, and counts the stored ones.")
        .flags(NOSCRIPT, ALLOW_BUSY);
    function
        .subcommand("KILL", 2, call -> supervisor.kill(call, ScriptKind.FUNCTION))
        .summary("Ends a slow function that has not written.")
        .flags(NOSCRIPT, ALLOW_BUSY);
    return function;
  }

  private void fcall(Call call) {
    Script script = functions.find(call.text(1));
    if (script == null) {
      throw new ErrorReply("ERR Function not found");
    }
    int keyCount = Invocations.keyCount(call, "ERR Bad number of keys provided");
    functions.run(call, script, keyCount);
  }

  private void load(Call call) {
    int last = call.count() - 1;
    for (int position = 2; position < last; position++) {
      if (!call.is(position, "REPLACE")) {
        throw new ErrorReply("ERR Unknown option given: " + Bytes.excerpt(call.arg(position)));
      }
    }
    call.reply().bulk(functions.load(call.arg(last), last > 2));
  }

  private void delete(Call call) {
    if (!functions.delete(call.text(2))) {
      throw new ErrorReply("ERR Library not found");
    }
    call.reply().ok();
  }

  private void flush(Call call) {
    if (call.count() > 3) {
      throw new ErrorReply(
          "ERR unknown subcommand or wrong number of arguments for '"
              + call.text(1)
              + "'. Try FUNCTION HELP.");
    }
    if (!Invocations.hasValidFlushMode(call)) {
      throw new ErrorReply("ERR FUNCTION FLUSH only supports SYNC|ASYNC option");
    }
    functions.flush();
    call.reply().ok();
  }

  private void list(Call call) {
    boolean withCode = false;
    String pattern = null;
    for (int position = 2; position < call.count(); position++) {
      if (!withCode && call.is(position, "WITHCODE")) {
        withCode = true;
      } else if (pattern != null || !call.is(position, "LIBRARYNAME")) {
        throw new ErrorReply("ERR Unknown argument " + Bytes.excerpt(call.arg(position)));
      } else if (++position == call.count()) {
        throw new ErrorReply("ERR library name argument was not given");
      } else {
        pattern = call.text(position);
      }
    }
    byte[] glob = lowerCase(pattern == null ? "*" : pattern);
    List<FunctionLibrary> matches =
        functions.libraries().stream()
            .filter(library -> Glob.matches(glob, lowerCase(library.name())))
            .toList();
    call.reply().array(matches.size());
    for (FunctionLibrary library : matches) {
      describe(library, withCode, call.reply());
    }
  }

  private void describe(FunctionLibrary library, boolean withCode, ReplySink reply) {
    reply.map(withCode ? 4 : 3);
    reply.bulk("library_name");
    reply.bulk(library.name());
    reply.bulk("engine");
    reply.bulk(ENGINE_NAME);
    reply.bulk("functions");
    reply.array(library.functions().size());
    library.functions().forEach(member -> describe(member, reply));
    if (withCode) {
      reply.bulk("library_code");
      reply.bulk(functions.source(library));
    }
  }

  private static void describe(FunctionLibrary.Member member, ReplySink reply) {
    String description = member.description();
    List<ScriptFlag> flags =
        Arrays.stream(ScriptFlag.values()).filter(member.script()::has).toList();
    reply.map(3);
    reply.bulk("name");
    reply.bulk(member.script().name());
    reply.bulk("description");
    reply.bulkOrNull(description == null ? null : Bytes.of(description));
    reply.bulk("flags");
    reply.set(flags.size());
    flags.forEach(flag -> reply.simple(flag.word));
  }

  private void stats(Call call) {
    supervisor.refuseIfBusyWithOtherThan(ScriptKind.FUNCTION);
    ReplySink reply = call.reply();
    reply.map(2);
    reply.bulk("running_script");
    supervisor.describeRunning(reply);
    reply.bulk("engines");
    reply.map(1);
    reply.bulk(ENGINE_NAME);
    reply.map(2);
    reply.bulk("libraries_count");
    reply.integer(functions.libraries().size());
    reply.bulk("functions_count");
    reply.integer(functions.functionCount());
  }

  private static byte[] lowerCase(String text) {
    return Bytes.of(text.toLowerCase(Locale.ROOT));
  }
}
