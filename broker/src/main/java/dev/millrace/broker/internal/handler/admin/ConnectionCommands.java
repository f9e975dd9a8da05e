package dev.millrace.broker.internal.handler.admin;

import static dev.millrace.broker.internal.command.Flag.ALLOW_BUSY;
import static dev.millrace.broker.internal.command.Flag.FAST;
import static dev.millrace.broker.internal.command.Flag.LOADING;
import static dev.millrace.broker.internal.command.Flag.NEVER_QUEUED;
import static dev.millrace.broker.internal.command.Flag.NOSCRIPT;
import static dev.millrace.broker.internal.command.Flag.NO_AUTH;
import static dev.millrace.broker.internal.command.Flag.STALE;
import static dev.millrace.broker.internal.command.Flag.STATEFUL;
import static dev.millrace.broker.internal.command.Flag.WHILE_SUBSCRIBED;

import dev.millrace.broker.internal.acl.Users;
import dev.millrace.broker.internal.bytes.Bytes;
import dev.millrace.broker.internal.command.Call;
import dev.millrace.broker.internal.command.CommandTable;
import dev.millrace.broker.internal.command.Flag;
import dev.millrace.broker.internal.command.Group;
import dev.millrace.broker.internal.command.Secrets;
import dev.millrace.broker.internal.engine.Engine;

/** Opening, checking and ending a connection. */
final class ConnectionCommands {
  private ConnectionCommands() {}

  static void install(Engine engine, Users users) {
    CommandTable.Family family = engine.commands().family(Group.CONNECTION);
    Flag[] always = {NOSCRIPT, LOADING, STALE, FAST, NO_AUTH, ALLOW_BUSY, STATEFUL};
    family
        .add("PING", -1, ConnectionCommands::ping)
        .syntax("[message]")
        .summary("Answers PONG, or the message.")
        .flags(FAST, WHILE_SUBSCRIBED);
    family
        .add("ECHO", 2, call -> call.reply().bulk(call.arg(1)))
        .syntax("message")
        .summary("Answers with the message.")
        .flags(LOADING, STALE, FAST);
    family
        .add("QUIT", -1, ConnectionCommands::quit)
        .summary("Ends the connection once its replies are sent.")
        .flags(always)
        .flags(NEVER_QUEUED, WHILE_SUBSCRIBED);
    family
        .add("HELLO", -1, call -> Handshake.hello(call, users))
        .syntax("[protover:int [AUTH username password] [SETNAME clientname]]")
        .summary("Chooses the protocol, and describes the server.")
        .flags(always)
        .secrets(Secrets.afterWords(word -> Bytes.spell(word, "AUTH") ? 2 : 0));
    family
        .add("AUTH", -2, call -> Handshake.auth(call, users))
        .syntax("[username] password")
        .summary("Authenticates the connection.")
        .flags(always)
        .secrets(Secrets.from(1));
    family
        .add("RESET", 1, call -> Handshake.reset(call, users))
        .summary("Returns the connection to how it began.")
        .flags(always)
        .flags(NEVER_QUEUED, WHILE_SUBSCRIBED);
  }

  private static void ping(Call call) {
    if (call.count() > 2) {
      throw call.wrongArity();
    }
    if (call.session().isSubscriberOnly()) {
      call.reply().array(2);
      call.reply().bulk("pong");
      call.reply().bulk(call.count() == 2 ? call.arg(1) : Bytes.EMPTY);
    } else if (call.count() == 2) {
      call.reply().bulk(call.arg(1));
    } else {
      call.reply().simple("PONG");
    }
  }

  private static void quit(Call call) {
    call.reply().ok();
    call.session().client().disconnect(true);
  }
}
