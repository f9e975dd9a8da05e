package dev.millrace.broker.internal.handler.admin;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.millrace.broker.internal.command.CommandSpec;
import dev.millrace.broker.internal.command.Transaction;
import dev.millrace.broker.internal.engine.Engine;
import dev.millrace.broker.internal.pubsub.Scope;
import dev.millrace.broker.internal.session.ClientDetails;
import dev.millrace.broker.internal.session.Session;
import java.util.StringJoiner;

/**
 * A session's line in {@code CLIENT LIST}. Clients' parsers require some fields about buffers that
 * only Redis has, which are therefore empty, and {@code fd}, which a JVM does not reveal.
 */
final class ClientLine {
  private final StringJoiner fields = new StringJoiner(" ", "", "\n");

  private ClientLine() {}

  static String of(Engine engine, Session session) {
    ClientDetails details = session.client().details();
    Transaction transaction = Transaction.of(session);
    CommandSpec command = engine.commands().lastCommandOf(session);
    long queuedBytes = transaction == null ? 0 : transaction.heapBytes();
    return new ClientLine()
        .add("id", session.id())
        .add("addr", details.address())
        .add("laddr", details.localAddress())
        .add("fd", -1)
        .add("name", session.labels().name)
        .add("age", secondsSince(engine, session.createdNanos()))
        .add("idle", secondsSince(engine, session.lastActiveNanos()))
        .add("flags", flags(session))
        .add("db", session.databaseIndex())
        .add("sub", session.subscriber().count(Scope.CHANNEL))
        .add("psub", session.subscriber().count(Scope.PATTERN))
        .add("ssub", session.subscriber().count(Scope.SHARD))
        .add("multi", transaction == null ? -1 : transaction.calls().size())
        .add("watch", session.watchedKeyCount())
        .add("qbuf", details.inputBytes())
        .add("qbuf-free", 0)
        .add("argv-mem", 0)
        .add("multi-mem", queuedBytes)
        .add("obl", 0)
        .add("oll", 0)
        .add("omem", details.outputBytes())
        .add("tot-mem", details.inputBytes() + session.heapBytes() + details.outputBytes())
        .add("cmd", command == null ? "NULL" : command.name())
        .add("user", session.userName())
        .add("redir", TrackingCommands.redirect(session))
        .add("resp", session.client().replies().isResp3() ? 3 : 2)
        .add("lib-name", session.labels().libraryName)
        .add("lib-ver", session.labels().libraryVersion)
        .add("tot-net-in", session.client().receivedBytes())
        .add("tot-net-out", session.client().writtenBytes())
        .add("tot-cmds", session.finishedCommands())
        .fields
        .toString();
  }

  static long secondsSince(Engine engine, long monotonicNanos) {
    return NANOSECONDS.toSeconds(engine.clock().monotonicNanos() - monotonicNanos);
  }

  private static String flags(Session session) {
    String letters =
        (session.is(Session.Mode.MONITOR) ? "O" : "")
            + (session.isSubscribed() ? "P" : "")
            + (session.isInTransaction() ? "x" : "")
            + (session.isBlocked() ? "b" : "")
            + TrackingCommands.letters(session)
            + (session.is(Session.Mode.READ_REPLICA) ? "r" : "")
            + (session.client().details().isUnixSocket() ? "U" : "")
            + (session.is(Session.Mode.NO_EVICT) ? "e" : "")
            + (session.is(Session.Mode.NO_TOUCH) ? "T" : "");
    return letters.isEmpty() ? "N" : letters;
  }

  private ClientLine add(String name, Object value) {
    fields.add(name + "=" + value);
    return this;
  }
}
