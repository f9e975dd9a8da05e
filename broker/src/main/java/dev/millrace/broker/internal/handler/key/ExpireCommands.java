package dev.millrace.broker.internal.handler.key;

import static dev.millrace.broker.internal.command.Flag.FAST;
import static dev.millrace.broker.internal.command.Flag.NEVER_TOUCHES;
import static dev.millrace.broker.internal.command.Flag.READONLY;
import static dev.millrace.broker.internal.command.Flag.WRITE;

import dev.millrace.broker.internal.bytes.Bytes;
import dev.millrace.broker.internal.command.Call;
import dev.millrace.broker.internal.command.CommandTable;
import dev.millrace.broker.internal.command.Group;
import dev.millrace.broker.internal.command.KeyUse;
import dev.millrace.broker.internal.engine.Engine;
import dev.millrace.broker.internal.handler.common.Expiry;
import dev.millrace.broker.internal.handler.common.Replies;
import dev.millrace.broker.internal.keyspace.Database;
import dev.millrace.broker.internal.reply.ErrorReply;

/** Setting, reading and clearing the deadlines of keys. */
public final class ExpireCommands {
  private ExpireCommands() {}

  public static void install(Engine engine) {
    CommandTable.Family keys = engine.commands().family(Group.GENERIC);
    setter(keys, "EXPIRE", Expiry.EX, "seconds:int", "after a number of seconds");
    setter(keys, "PEXPIRE", Expiry.PX, "milliseconds:int", "after a number of milliseconds");
    setter(keys, "EXPIREAT", Expiry.EXAT, "unix-time-seconds:time", "at a Unix time in seconds");
    setter(
        keys,
        "PEXPIREAT",
        Expiry.PXAT,
        "unix-time-milliseconds:time",
        "at a Unix time in milliseconds");
    getter(keys, "TTL", Expiry.EX, "Tells how many seconds a key has left.");
    getter(keys, "PTTL", Expiry.PX, "Tells how many milliseconds a key has left.");
    getter(keys, "EXPIRETIME", Expiry.EXAT, "Tells a key's deadline in Unix seconds.");
    getter(keys, "PEXPIRETIME", Expiry.PXAT, "Tells a key's deadline in Unix milliseconds.");
    keys.add("PERSIST", 2, call -> Replies.flag(call.reply(), Expiry.clear(call.db(), call.arg(1))))
        .syntax("key")
        .summary("Takes a key's deadline away.")
        .flags(WRITE, FAST)
        .key(KeyUse.UPDATE);
  }

  private static void setter(
      CommandTable.Family keys, String name, Expiry form, String amount, String when) {
    keys.add(name, -3, call -> expire(call, form))
        .syntax("key " + amount + " [NX|XX|GT|LT]")
        .summary("Makes a key expire " + when + ".")
        .flags(WRITE, FAST)
        .key(KeyUse.UPDATE);
  }

  private static void getter(CommandTable.Family keys, String name, Expiry form, String summary) {
    keys.add(name, 2, call -> timeToLive(call, form))
        .syntax("key")
        .summary(summary)
        .flags(READONLY, FAST, NEVER_TOUCHES)
        .key(KeyUse.READ);
  }

  private static void expire(Call call, Expiry form) {
    Conditions conditions = new Conditions(call);
    long deadlineMillis = form.deadlineMillis(call, 2);
    byte[] key = call.arg(1);
    boolean applies =
        call.db().contains(key) && conditions.allow(call.db().expiresAtMillis(key), deadlineMillis);
    if (applies) {
      Expiry.apply(call, key, deadlineMillis);
    }
    Replies.flag(call.reply(), applies);
  }

  private static void timeToLive(Call call, Expiry form) {
    if (call.db().inspect(call.arg(1)) == null) {
      call.reply().integer(-2);
      return;
    }
    long deadlineMillis = call.db().expiresAtMillis(call.arg(1));
    call.reply()
        .integer(deadlineMillis == Database.NO_EXPIRY ? -1 : form.express(call, deadlineMillis));
  }

  private static final class Conditions {
    private boolean ifNone;
    private boolean ifSome;
    private boolean ifLater;
    private boolean ifSooner;

    Conditions(Call call) {
      for (int i = 3; i < call.count(); i++) {
        if (call.is(i, "NX")) {
          ifNone = true;
        } else if (call.is(i, "XX")) {
          ifSome = true;
        } else if (call.is(i, "GT")) {
          ifLater = true;
        } else if (call.is(i, "LT")) {
          ifSooner = true;
        } else {
          throw new ErrorReply(
              "ERR Unsupported option " + Bytes.excerpt(call.arg(i), Integer.MAX_VALUE));
        }
      }
      if (ifNone && (ifSome || ifLater || ifSooner)) {
        throw new ErrorReply("ERR NX and XX, GT or LT options at the same time are not compatible");
      }
      if (ifLater && ifSooner) {
        throw new ErrorReply("ERR GT and LT options at the same time are not compatible");
      }
    }

    boolean allow(long currentMillis, long newMillis) {
      if (currentMillis == Database.NO_EXPIRY) {
        return !ifSome && !ifLater;
      }
      return !ifNone
          && (!ifLater || newMillis > currentMillis)
          && (!ifSooner || newMillis < currentMillis);
    }
  }
}
