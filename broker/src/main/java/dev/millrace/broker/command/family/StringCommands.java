package dev.millrace.broker.command.family;

import static dev.millrace.broker.command.Flag.DENYOOM;
import static dev.millrace.broker.command.Flag.FAST;
import static dev.millrace.broker.command.Flag.READONLY;
import static dev.millrace.broker.command.Flag.WRITE;

import dev.millrace.broker.command.Call;
import dev.millrace.broker.command.CommandTable;
import dev.millrace.broker.command.Engine;
import dev.millrace.broker.command.Group;
import dev.millrace.broker.command.KeyUse;
import dev.millrace.broker.keyspace.Database;
import dev.millrace.broker.pubsub.Event;
import dev.millrace.broker.pubsub.NotifyFlag;
import dev.millrace.broker.types.StringValue;

/** Reading and replacing whole strings. */
public final class StringCommands {
  private static final Event SET = new Event(NotifyFlag.STRING, "set");

  private StringCommands() {}

  public static void install(Engine engine) {
    CommandTable.Family strings = engine.commands().family(Group.STRING);
    strings
        .add("GET", 2, StringCommands::get)
        .syntax("key")
        .summary("Reads a string.")
        .flags(READONLY, FAST)
        .key(KeyUse.READ);
    strings
        .add("SET", 3, StringCommands::set)
        .syntax("key value")
        .summary("Stores a string in place of whatever the key holds.")
        .flags(WRITE, DENYOOM)
        .key(KeyUse.READ_UPDATE);
  }

  private static void get(Call call) {
    Replies.stringOrNull(call.reply(), call.db().read(call.arg(1), StringValue.TYPE));
  }

  private static void set(Call call) {
    call.db().setString(call.arg(1), call.arg(2), Database.NO_EXPIRY);
    call.db().announce(call.arg(1), SET);
    call.reply().ok();
  }
}
