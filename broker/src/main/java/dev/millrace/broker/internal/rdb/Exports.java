package dev.millrace.broker.internal.rdb;

import dev.millrace.broker.internal.bytes.Bytes;
import dev.millrace.broker.internal.command.Call;
import dev.millrace.broker.internal.engine.Engine;
import dev.millrace.broker.internal.journal.Replication;
import dev.millrace.broker.internal.reply.ErrorReply;
import dev.millrace.broker.internal.script.Scripting;
import dev.millrace.broker.internal.session.Session;
import java.util.Map;
import java.util.WeakHashMap;
import java.util.concurrent.atomic.AtomicInteger;

/** As much of {@code REPLCONF} and {@code SYNC} as {@code redis-cli --rdb} needs. */
final class Exports {
  private static final int MAX_RUNNING = 4;
  private static final String NO_REPLICAS =
      "ERR Millrace has no replicas. SYNC only serves a file, as to redis-cli --rdb: after"
          + " REPLCONF capa eof rdb-only 1, on a socket";

  private final Engine engine;
  private final Scripting scripting;
  private final Map<Session, Request> requests = new WeakHashMap<>();
  private final AtomicInteger running = new AtomicInteger();

  private static final class Request {
    boolean takesMark;
    boolean fileOnly;
    boolean functionsOnly;
  }

  Exports(Engine engine, Scripting scripting) {
    this.engine = engine;
    this.scripting = scripting;
  }

  void configure(Call call) {
    if (call.count() % 2 == 0) {
      throw ErrorReply.syntax();
    }
    Request request = requests.computeIfAbsent(call.session(), unused -> new Request());
    for (int i = 1; i < call.count(); i += 2) {
      if (call.is(i, "CAPA")) {
        request.takesMark |= call.is(i + 1, "EOF");
      } else if (call.is(i, "RDB-ONLY")) {
        request.fileOnly = call.longArg(i + 1, 0, 1) == 1;
      } else if (!call.is(i, "RDB-FILTER-ONLY")) {
        throw new ErrorReply("ERR Unrecognized REPLCONF option: " + Bytes.excerpt(call.arg(i)));
      } else if (call.is(i + 1, "FUNCTIONS")) {
        request.functionsOnly = true;
      } else {
        throw new ErrorReply(
            "ERR Unsupported rdb-filter-only option: " + Bytes.excerpt(call.arg(i + 1)));
      }
    }
    call.reply().ok();
  }

  void sync(Call call) {
    Request request = requests.get(call.session());
    if (request == null || !request.takesMark || !request.fileOnly) {
      throw new ErrorReply(NO_REPLICAS);
    }

    Replication replication = engine.journal().replication();
    if (replication != null && !replication.hasLoaded()) {
      throw new ErrorReply(
          "LOADING This replica has not loaded its data, for which its shard needs a leader. Export from the leader, or try again once there is one");
    }
    if (running.get() >= MAX_RUNNING) {
      throw new ErrorReply("ERR " + MAX_RUNNING + " exports are running already");
    }
    // Readers skip an empty line. Like any output it waits for the journal, so the file behind it
    // leaves only once its data is durable.
    if (!call.session().client().writeRaw(new byte[] {'\n'}, 1)) {
      throw new ErrorReply(NO_REPLICAS);
    }
    Transfer transfer =
        new Transfer(engine, call, new FileExport(engine, scripting, request.functionsOnly));
    call.suspend();
    running.incrementAndGet();
    engine.startWorker(
        "millrace-export",
        () -> {
          try {
            transfer.run();
          } finally {
            running.decrementAndGet();
          }
        });
  }
}
