package dev.millrace.broker.internal.handler.admin;

import dev.millrace.broker.internal.bytes.Bytes;
import dev.millrace.broker.internal.bytes.Longs;
import dev.millrace.broker.internal.command.Call;
import dev.millrace.broker.internal.command.Declaration;
import dev.millrace.broker.internal.engine.Engine;
import dev.millrace.broker.internal.handler.common.Timeouts;
import dev.millrace.broker.internal.reply.ErrorReply;
import dev.millrace.broker.internal.session.Session;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The subcommands of {@code CLIENT} that concern other connections. */
final class ClientControl {
  private final Engine engine;

  private ClientControl(Engine engine) {
    this.engine = engine;
  }

  static void declare(Declaration client, Engine engine) {
    ClientControl commands = new ClientControl(engine);
    List.of(
            client
                .subcommand("LIST", -2, commands::list)
                .syntax("[TYPE (NORMAL|MASTER|REPLICA|PUBSUB)] [ID client-id:int...]")
                .summary("Describes the connections."),
            client
                .subcommand("KILL", -3, commands::kill)
                .syntax(
                    "(address|(ID client-id:int|TYPE (NORMAL|MASTER|SLAVE|REPLICA|PUBSUB)"
                        + "|USER username"
                        + "|ADDR address|LADDR address|SKIPME (YES|NO)|MAXAGE seconds:int)...)")
                .summary("Ends the connections that match every filter."),
            client
                .subcommand("UNBLOCK", -3, commands::unblock)
                .syntax("client-id:int [TIMEOUT|ERROR]")
                .summary("Ends another connection's blocking command."),
            client
                .subcommand("PAUSE", -3, commands::pause)
                .syntax("milliseconds:int [WRITE|ALL]")
                .summary("Holds back all commands, or all writes, for a time."),
            client
                .subcommand(
                    "UNPAUSE",
                    2,
                    call -> {
                      engine.pause().end();
                      call.reply().ok();
                    })
                .summary("Ends a pause."))
        .forEach(declaration -> declaration.flags(AdminCommands.OPERATOR));
  }

  private void list(Call call) {
    Stream<Session> sessions;
    if (call.count() == 2) {
      sessions = sessions();
    } else if (call.count() == 4 && call.is(2, "TYPE")) {
      sessions = sessions().filter(ofType(call.arg(3)));
    } else if (call.is(2, "ID", 1)) {
      sessions =
          call.argsFrom(3).stream()
              .map(id -> engine.sessions().find(Longs.parse(id, "ERR Invalid client ID")))
              .filter(Objects::nonNull);
    } else {
      throw ErrorReply.syntax();
    }
    Names.writeText(
        call.reply(),
        sessions.map(session -> ClientLine.of(engine, session)).collect(Collectors.joining()));
  }

  private void kill(Call call) {
    boolean byAddress = call.count() == 3;
    List<Session> victims =
        sessions().filter(byAddress ? at(call.text(2)) : killFilter(call)).toList();
    if (byAddress && victims.isEmpty()) {
      throw new ErrorReply("ERR No such client");
    }
    for (Session victim : victims) {
      victim.kill();
    }
    if (byAddress) {
      call.reply().ok();
    } else {
      call.reply().integer(victims.size());
    }
  }

  private Predicate<Session> killFilter(Call call) {
    Map<String, Predicate<Session>> filters = new HashMap<>();
    filters.put("skipme", session -> session != call.session());
    // An in-process client does not reconnect, so it can be killed only by its ID.
    filters.put("id", session -> !session.client().details().isInProcess());
    for (int position = 2; position < call.count(); position += 2) {
      if (position + 1 == call.count()) {
        throw ErrorReply.syntax();
      }
      String name = Names.lowerCase(call.arg(position));
      filters.put(name, filter(call, name, position + 1));
    }
    return session -> filters.values().stream().allMatch(filter -> filter.test(session));
  }

  private Predicate<Session> filter(Call call, String name, int position) {
    String value = call.text(position);
    return switch (name) {
      case "id" -> {
        long id = call.longArg(position, 1, "ERR client-id should be greater than 0");
        yield session -> session.id() == id;
      }
      case "type" -> ofType(call.arg(position));
      case "addr" -> at(value);
      case "laddr" -> session -> session.client().details().localAddress().equals(value);
      case "user" -> {
        if (!engine.sessions().accounts().exists(value)) {
          throw new ErrorReply("ERR No such user '" + Bytes.excerpt(call.arg(position)) + "'");
        }
        yield session -> session.userName().equals(value);
      }
      case "skipme" -> {
        boolean spares = Names.choice(call, position, "YES", "NO");
        yield session -> !spares || session != call.session();
      }
      case "maxage" -> {
        Longs.parse(call.arg(position), "ERR maxage is not an integer or out of range");
        long seconds = call.longArg(position, 1, "ERR maxage should be greater than 0");
        yield session -> ClientLine.secondsSince(engine, session.createdNanos()) >= seconds;
      }
      default -> throw ErrorReply.syntax();
    };
  }

  private static Predicate<Session> at(String address) {
    return session -> session.client().details().address().equals(address);
  }

  private static Predicate<Session> ofType(byte[] type) {
    return switch (Names.lowerCase(type)) {
      case "normal" -> session -> !session.isSubscribed();
      case "pubsub" -> Session::isSubscribed;
      case "master", "replica", "slave" -> session -> false;
      default -> throw new ErrorReply("ERR Unknown client type '" + Bytes.excerpt(type) + "'");
    };
  }

  private void unblock(Call call) {
    boolean withError =
        hasOption(call, "ERROR", "TIMEOUT", "ERR CLIENT UNBLOCK reason should be TIMEOUT or ERROR");
    Session session = engine.sessions().find(call.longArg(2));
    String error = withError ? "UNBLOCKED client unblocked via CLIENT UNBLOCK" : null;
    call.reply().integer(session != null && engine.blocked().unblock(session, error) ? 1 : 0);
  }

  private void pause(Call call) {
    boolean writesOnly =
        hasOption(call, "WRITE", "ALL", "ERR CLIENT PAUSE mode must be WRITE or ALL");
    engine.pause().begin(Timeouts.fromMillis(call, 2), !writesOnly);
    call.reply().ok();
  }

  /** Reads an optional fourth and last argument, which is one of two words. */
  private static boolean hasOption(Call call, String option, String usual, String error) {
    if (call.count() > 4) {
      throw Names.unknownSubcommand(call);
    }
    if (call.count() == 4 && !call.is(3, option) && !call.is(3, usual)) {
      throw new ErrorReply(error);
    }
    return call.count() == 4 && call.is(3, option);
  }

  private Stream<Session> sessions() {
    return engine.sessions().listed().stream();
  }
}
