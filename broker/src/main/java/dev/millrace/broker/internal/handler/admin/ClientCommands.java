package dev.millrace.broker.internal.handler.admin;

import static dev.millrace.broker.internal.command.Flag.ADMIN;
import static dev.millrace.broker.internal.command.Flag.LOADING;
import static dev.millrace.broker.internal.command.Flag.NOSCRIPT;
import static dev.millrace.broker.internal.command.Flag.STALE;
import static dev.millrace.broker.internal.command.Flag.STATEFUL;

import dev.millrace.broker.internal.bytes.Bytes;
import dev.millrace.broker.internal.command.Call;
import dev.millrace.broker.internal.command.Declaration;
import dev.millrace.broker.internal.command.Flag;
import dev.millrace.broker.internal.command.Group;
import dev.millrace.broker.internal.engine.Engine;
import dev.millrace.broker.internal.reply.ErrorReply;
import dev.millrace.broker.internal.session.ClientLabels;
import dev.millrace.broker.internal.session.Session;

/** {@code CLIENT}, and its subcommands about the caller's own connection. */
final class ClientCommands {
  private ClientCommands() {}

  static void install(Engine engine) {
    Declaration client =
        engine
            .commands()
            .family(Group.CONNECTION)
            .container("CLIENT")
            .summary("Inspects and controls connections.")
            .subcommandFlags(Flag.KEEPS_CACHING_CHOICE);
    Flag[] own = {NOSCRIPT, LOADING, STALE};
    client
        .subcommand("ID", 2, call -> call.reply().integer(call.session().id()))
        .summary("Gives this connection's number.")
        .flags(own);
    client
        .subcommand(
            "INFO", 2, call -> Names.writeText(call.reply(), ClientLine.of(engine, call.session())))
        .summary("Describes this connection.")
        .flags(own);
    client
        .subcommand("GETNAME", 2, ClientCommands::getName)
        .summary("Gives this connection's name.")
        .flags(own);
    client
        .subcommand("SETNAME", 3, ClientCommands::setName)
        .syntax("connection-name")
        .summary("Names this connection.")
        .flags(own)
        .flags(STATEFUL);
    client
        .subcommand("SETINFO", 4, ClientCommands::setInfo)
        .syntax("(LIB-NAME libname|LIB-VER libver)")
        .summary("Says which library this connection uses.")
        .flags(own)
        .flags(STATEFUL);
    client
        .subcommand("REPLY", 3, ClientCommands::reply)
        .syntax("(ON|OFF|SKIP)")
        .summary("Turns this connection's replies on or off, or drops the next.")
        .flags(own)
        .flags(STATEFUL);
    client
        .subcommand("NO-EVICT", 3, call -> switchMode(call, Session.Mode.NO_EVICT))
        .syntax("(ON|OFF)")
        .summary("Exempts this connection from being closed to save memory.")
        .flags(own)
        .flags(ADMIN, STATEFUL);
    client
        .subcommand("NO-TOUCH", 3, call -> switchMode(call, Session.Mode.NO_TOUCH))
        .syntax("(ON|OFF)")
        .summary("Keeps this connection's reads from counting as uses of a key.")
        .flags(own)
        .flags(STATEFUL);
    ClientControl.declare(client, engine);
    TrackingCommands.declare(client, engine.tracking(), engine.sessions());
  }

  private static void reply(Call call) {
    boolean skips = call.is(2, "SKIP");
    boolean on = !skips && Names.choice(call, 2, "ON", "OFF");
    if (!on && call.isNested()) {
      throw new ErrorReply("ERR Replies cannot be turned off inside a transaction");
    }
    if (!on) {
      AdminCommands.requireSocket(call);
    }
    if (skips) {
      call.session().skipNextReply();
    } else if (!call.isNested()) {
      call.session().sendReplies(on);
    }
    call.reply().ok();
  }

  private static void switchMode(Call call, Session.Mode mode) {
    call.session().set(mode, Names.choice(call, 2, "ON", "OFF"));
    call.reply().ok();
  }

  private static void getName(Call call) {
    String name = call.session().labels().name;
    call.reply().bulkOrNull(name.isEmpty() ? null : Bytes.of(name));
  }

  private static void setName(Call call) {
    call.session().labels().name = Names.label(call.arg(2), "Client names");
    call.reply().ok();
  }

  private static void setInfo(Call call) {
    ClientLabels labels = call.session().labels();
    String option = Bytes.excerpt(call.arg(2));
    if (call.is(2, "LIB-NAME")) {
      labels.libraryName = Names.label(call.arg(3), option);
    } else if (call.is(2, "LIB-VER")) {
      labels.libraryVersion = Names.label(call.arg(3), option);
    } else {
      throw new ErrorReply("ERR Unrecognized option '" + option + "'");
    }
    call.reply().ok();
  }
}
