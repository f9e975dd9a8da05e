package dev.millrace.broker.internal.handler.admin;

import static dev.millrace.broker.internal.command.Flag.BLOCKING;

import dev.millrace.broker.internal.blocking.ReplicaWait;
import dev.millrace.broker.internal.bytes.Bytes;
import dev.millrace.broker.internal.command.Call;
import dev.millrace.broker.internal.command.CommandTable;
import dev.millrace.broker.internal.command.Group;
import dev.millrace.broker.internal.engine.Engine;
import dev.millrace.broker.internal.handler.common.Timeouts;
import dev.millrace.broker.internal.journal.SyncPolicy;
import dev.millrace.broker.internal.reply.ErrorReply;
import dev.millrace.broker.internal.reply.ReplySink;

/** {@code WAIT} and {@code WAITAOF}. */
final class WaitCommands {
  private final Engine engine;

  private WaitCommands(Engine engine) {
    this.engine = engine;
  }

  static void install(Engine engine) {
    WaitCommands commands = new WaitCommands(engine);
    CommandTable.Family family = engine.commands().family(Group.CONNECTION);
    family
        .add("WAIT", 3, commands::waitForReplicas)
        .syntax("numreplicas:int milliseconds:int")
        .summary("Waits for replicas to have the earlier writes, and counts those that do.")
        .flags(BLOCKING);
    family
        .add("WAITAOF", 4, commands::waitForDisk)
        .syntax("numlocal:int numreplicas:int milliseconds:int")
        .summary("Waits until the earlier writes are forced to disk.")
        .flags(BLOCKING);
  }

  private void waitForReplicas(Call call) {
    if (call.status().isReadOnlyReplica()) {
      throw new ErrorReply("ERR WAIT cannot be used with replica instances.");
    }
    ReplicaWait.begin(
        call,
        engine.journal().replication(),
        engine.alarms(),
        call.longArg(1),
        Timeouts.fromMillis(call, 2),
        ReplySink::integer);
  }

  private void waitForDisk(Call call) {
    boolean local = call.longArg(1, 0, 1) == 1;
    long replicas = call.longArg(2, 0, "ERR value is out of range, must be positive");
    long timeoutMillis = Timeouts.fromMillis(call, 3);

    if (call.status().isReadOnlyReplica()) {
      throw new ErrorReply("ERR WAITAOF cannot be used with replica instances.");
    }
    // A replica forces every record, whatever appendfsync says.
    boolean replicated = engine.journal().replication() != null;
    boolean stores = engine.journal().keepsRecords();
    if (local && !stores) {
      throw new ErrorReply(
          "ERR WAITAOF cannot be used when numlocal is set but appendonly is disabled.");
    }
    if (local && !replicated) {
      holdReplyUntilForced(engine);
    }
    boolean forced =
        local || replicated || (stores && engine.settings().syncPolicy() == SyncPolicy.ALWAYS);
    ReplicaWait.begin(
        call,
        engine.journal().replication(),
        engine.alarms(),
        replicas,
        timeoutMillis,
        (sink, holders) -> {
          sink.array(2);
          sink.integer(forced ? 1 : 0);
          sink.integer(holders);
        });
  }

  /** A reply leaves once the record before it is durable, so there must be such a record. */
  private static void holdReplyUntilForced(Engine engine) {
    AdminCommands.requireWritable(engine);
    engine.journal().forceNextRecord();
    engine.keyspace().metadata().put("waitaof", "", Bytes.EMPTY);
  }
}
