package dev.millrace.broker.internal.script;

import static dev.millrace.broker.internal.command.Flag.NEVER_TOUCHES;
import static dev.millrace.broker.internal.command.Flag.NOSCRIPT;
import static dev.millrace.broker.internal.command.Flag.NO_MANDATORY_KEYS;
import static dev.millrace.broker.internal.command.Flag.READONLY;
import static dev.millrace.broker.internal.command.Flag.RUNS_SCRIPT;
import static dev.millrace.broker.internal.command.Flag.SKIP_MONITOR;
import static dev.millrace.broker.internal.command.Flag.STALE;

import dev.millrace.broker.internal.bytes.Longs;
import dev.millrace.broker.internal.command.Call;
import dev.millrace.broker.internal.command.CommandTable;
import dev.millrace.broker.internal.command.Declaration;
import dev.millrace.broker.internal.command.Handler;
import dev.millrace.broker.internal.command.KeySpec;
import dev.millrace.broker.internal.command.KeyUse;
import dev.millrace.broker.internal.reply.ErrorReply;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** What {@code EVAL}, {@code EVALSHA} and {@code FCALL} have in common. */
final class Invocations {
  static final int FIRST_KEY = 3;

  private static final int KEY_COUNT = 2;

  private Invocations() {}

  /** The handler of a command that may write, unless its code declares otherwise. */
  private record Writing(Handler handler, Function<Call, @Nullable Script> lookUp)
      implements Handler {
    @Override
    public void handle(Call call) {
      handler.handle(call);
    }

    @Override
    public boolean mayWrite(Call call) {
      try {
        Script script = lookUp.apply(call);
        return script == null || !script.has(ScriptFlag.NO_WRITES);
      } catch (ErrorReply doesNotCompile) {
        return true;
      }
    }
  }

  /** Declares the command and its read-only twin. */
  static void declare(
      CommandTable.Family family,
      String name,
      String subject,
      String summary,
      Handler handler,
      Function<Call, @Nullable Script> lookUp) {
    declare(family, name, subject, new Writing(handler, lookUp), KeyUse.READ_UPDATE)
        .summary(summary)
        .flags(RUNS_SCRIPT);
    declare(family, name + "_RO", subject, handler, KeyUse.READ)
        .summary("As " + name + ", but the code may not write.")
        .flags(READONLY);
  }

  static int keyCount(Call call, String ifNoInteger) {
    long count = Longs.parse(call.arg(KEY_COUNT), ifNoInteger);
    if (count > call.count() - FIRST_KEY) {
      throw new ErrorReply("ERR Number of keys can't be greater than number of args");
    }
    if (count < 0) {
      throw new ErrorReply("ERR Number of keys can't be negative");
    }
    return (int) count;
  }

  /** Whether a flush has no option, or a valid one. Both kinds of flush are immediate. */
  static boolean hasValidFlushMode(Call call) {
    return call.count() == 2 || (call.count() == 3 && (call.is(2, "SYNC") || call.is(2, "ASYNC")));
  }

  private static Declaration declare(
      CommandTable.Family family, String name, String subject, Handler handler, KeyUse use) {
    return family
        .add(name, -FIRST_KEY, handler)
        .syntax(subject + " numkeys:int [key...] [arg...]")
        .flags(NOSCRIPT, STALE, SKIP_MONITOR, NO_MANDATORY_KEYS, NEVER_TOUCHES)
        .keys(KeySpec.counted(KEY_COUNT, use));
  }
}
