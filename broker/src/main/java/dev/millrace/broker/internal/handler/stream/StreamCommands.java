package dev.millrace.broker.internal.handler.stream;

import static dev.millrace.broker.internal.command.Flag.FAST;
import static dev.millrace.broker.internal.command.Flag.READONLY;

import dev.millrace.broker.internal.command.Call;
import dev.millrace.broker.internal.command.CommandTable;
import dev.millrace.broker.internal.command.Group;
import dev.millrace.broker.internal.command.KeyUse;
import dev.millrace.broker.internal.engine.Engine;
import dev.millrace.broker.internal.keyspace.Keyspace;
import dev.millrace.broker.internal.reply.ErrorReply;
import dev.millrace.broker.internal.types.stream.EntryLog;
import dev.millrace.broker.internal.types.stream.StreamId;
import dev.millrace.broker.internal.types.stream.StreamValue;

/** Installs all the stream commands, and handles those that read by range. */
public final class StreamCommands {
  private StreamCommands() {}

  public static void install(Engine engine) {
    Keyspace keyspace = engine.keyspace();
    keyspace.register(
        StreamValue.TYPE,
        (database, key) -> ReceiptCommands.expire(database, key, keyspace.stepClock().nowMillis()));
    CommandTable.Family streams = engine.commands().family(Group.STREAM);
    AddCommands.declare(streams);
    ReceiptCommands.declare(streams);
    DeleteCommands.declare(streams);
    ReadCommands.declare(streams);
    GroupCommands.declare(streams);
    PendingCommands.declare(streams);
    ClaimCommands.declare(streams);
    InfoCommands.declare(streams);
    streams
        .add("XLEN", 2, StreamCommands::length)
        .syntax("key")
        .summary("Counts a stream's entries.")
        .flags(READONLY, FAST)
        .key(KeyUse.INSPECT);
    streams
        .add("XRANGE", -4, call -> range(call, false))
        .syntax("key start end [COUNT count:int]")
        .summary("Gives the entries between two ids, oldest first.")
        .flags(READONLY)
        .key(KeyUse.READ);
    streams
        .add("XREVRANGE", -4, call -> range(call, true))
        .syntax("key end start [COUNT count:int]")
        .summary("Gives the entries between two ids, newest first.")
        .flags(READONLY)
        .key(KeyUse.READ);
  }

  private static void length(Call call) {
    StreamValue stream = call.db().read(call.arg(1), StreamValue.TYPE);
    call.reply().integer(stream == null ? 0 : stream.entries().size());
  }

  private static void range(Call call, boolean reversed) {
    StreamId first = Ids.rangeStart(call.arg(reversed ? 3 : 2));
    StreamId last = Ids.rangeEnd(call.arg(reversed ? 2 : 3));
    long limit = Long.MAX_VALUE;
    for (int position = 4; position < call.count(); position += 2) {
      if (!call.is(position, "COUNT", 1)) {
        throw ErrorReply.syntax();
      }
      limit = call.longArg(position + 1);
    }
    StreamValue stream = call.db().read(call.arg(1), StreamValue.TYPE);
    if (stream == null) {
      call.reply().array(0);
    } else if (limit <= 0) {
      call.reply().nullArray();
    } else {
      EntryLog entries = stream.entries();
      int count = entries.count(first, last, limit);
      entries.writeTo(call.reply(), reversed ? last : first, count, reversed);
    }
  }
}
