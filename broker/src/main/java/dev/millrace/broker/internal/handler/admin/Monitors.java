package dev.millrace.broker.internal.handler.admin;

import static dev.millrace.broker.internal.command.Flag.STATEFUL;

import dev.millrace.broker.internal.bytes.Bytes;
import dev.millrace.broker.internal.command.Call;
import dev.millrace.broker.internal.command.Flag;
import dev.millrace.broker.internal.command.Group;
import dev.millrace.broker.internal.engine.CommandObserver;
import dev.millrace.broker.internal.engine.Engine;
import dev.millrace.broker.internal.reply.ErrorReply;
import dev.millrace.broker.internal.session.Session;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.StringJoiner;

/** {@code MONITOR}. It observes the dispatcher only while somebody listens. */
final class Monitors implements CommandObserver {
  private final Engine engine;
  private final Set<Session> listeners = new LinkedHashSet<>();

  private Monitors(Engine engine) {
    this.engine = engine;
  }

  static void install(Engine engine) {
    engine
        .commands()
        .family(Group.SERVER)
        .add("MONITOR", 1, new Monitors(engine)::monitor)
        .summary("Streams the commands that the server runs.")
        .flags(AdminCommands.OPERATOR)
        .flags(STATEFUL, Flag.MONITORS);
  }

  private void monitor(Call call) {
    if (call.isNested()) {
      throw new ErrorReply("ERR MONITOR isn't allowed for DENY BLOCKING client");
    }
    AdminCommands.requireSocket(call);
    if (!call.session().is(Session.Mode.MONITOR)) {
      call.session().set(Session.Mode.MONITOR, true);
      listeners.add(call.session());
      engine.dispatcher().addObserver(this);
      call.reply().ok();
    }
  }

  // A script shows before the commands that it runs, but EXEC after them.
  @Override
  public void before(Call call) {
    if (call.spec().has(Flag.SKIP_MONITOR) && call.spec().group() == Group.SCRIPTING) {
      show(call);
    }
  }

  @Override
  public void after(Call call) {
    if (!call.spec().has(Flag.SKIP_MONITOR) && !call.spec().has(Flag.ADMIN)) {
      show(call);
    }
  }

  private void show(Call call) {
    listeners.removeIf(session -> !session.is(Session.Mode.MONITOR));
    if (listeners.isEmpty()) {
      engine.dispatcher().removeObserver(this);
      return;
    }
    Session caller = call.session();
    long micros = engine.clock().wallMicros();
    String start =
        String.format(
            Locale.ROOT,
            "%d.%06d [%d %s] ",
            micros / 1_000_000,
            micros % 1_000_000,
            caller.databaseIndex(),
            call.isFromScript() ? "lua" : caller.client().details().address());
    String line = start + quote(call.spec().secrets().hide(call.args()));
    listeners.forEach(session -> session.sendUnasked(sink -> sink.simple(line)));
  }

  /**
   * Quoting makes up to four bytes of one, and the line is copied, so a huge command is cut short.
   */
  private String quote(List<byte[]> args) {
    StringJoiner words = new StringJoiner(" ");
    long leftBytes = engine.memory().heap().inputBytes() / 16;
    for (int i = 0; i < args.size(); i++) {
      if (leftBytes <= 0) {
        return words + " \"... (" + (args.size() - i) + " more arguments)\"";
      }
      byte[] arg = args.get(i);
      words.add(
          Bytes.quote(Bytes.abridge(arg, 0, arg.length, (int) Math.min(leftBytes, arg.length))));
      leftBytes -= arg.length + 1L;
    }
    return words.toString();
  }
}
