package dev.millrace.broker.internal.handler.stream;

import static dev.millrace.broker.internal.command.Flag.FAST;
import static dev.millrace.broker.internal.command.Flag.WRITE;

import dev.millrace.broker.internal.command.Call;
import dev.millrace.broker.internal.command.CommandTable;
import dev.millrace.broker.internal.command.KeyUse;
import dev.millrace.broker.internal.pubsub.Event;
import dev.millrace.broker.internal.reply.ErrorReply;
import dev.millrace.broker.internal.reply.ReplySink;
import dev.millrace.broker.internal.types.stream.GroupEditor;
import dev.millrace.broker.internal.types.stream.References;
import dev.millrace.broker.internal.types.stream.StreamId;
import dev.millrace.broker.internal.types.stream.StreamValue;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Deleting entries by id. */
final class DeleteCommands {
  private static final Event XDEL = Streams.event("xdel");
  private static final String IDS_SYNTAX = Streams.REFERENCES_SYNTAX + " IDS numids:int id...";

  // What XDELEX and XACKDEL reply for each id.
  private static final int NOT_FOUND = -1;
  private static final int DELETED = 1;
  private static final int STILL_NEEDED = 2;

  private record Request(References references, List<byte[]> ids) {}

  private DeleteCommands() {}

  static void declare(CommandTable.Family streams) {
    streams
        .add("XDEL", -3, DeleteCommands::delete)
        .syntax("key id...")
        .summary("Deletes entries from a stream.")
        .flags(WRITE, FAST)
        .key(KeyUse.DELETE);
    streams
        .add("XDELEX", -5, DeleteCommands::deleteWithPolicy)
        .syntax("key " + IDS_SYNTAX)
        .summary("Deletes entries, with a choice of what to do where groups still need them.")
        .flags(WRITE, FAST)
        .key(KeyUse.DELETE);
    streams
        .add("XACKDEL", -6, DeleteCommands::acknowledgeAndDelete)
        .syntax("key group " + IDS_SYNTAX)
        .summary("Acknowledges a group's pending entries, and deletes them as XDELEX does.")
        .flags(WRITE, FAST)
        .key(KeyUse.UPDATE_DELETE);
  }

  private static void delete(Call call) {
    StreamValue stream = Streams.write(call);
    int deleted = 0;
    if (stream != null) {
      List<StreamId> ids = Ids.exact(call.argsFrom(2));
      Streams.checkReadable(stream, ids);
      for (StreamId id : ids) {
        deleted += stream.delete(id) ? 1 : 0;
      }
    }
    if (deleted > 0) {
      call.db().announce(call.arg(1), XDEL);
    }
    call.reply().integer(deleted);
  }

  private static void deleteWithPolicy(Call call) {
    StreamValue stream = Streams.write(call);
    deleteEach(call, request(call, 2), stream, null);
  }

  private static void acknowledgeAndDelete(Call call) {
    Streams.countRead(call, call.arg(1));
    GroupEditor editor = Streams.editGroup(call);
    deleteEach(call, request(call, 3), editor == null ? null : editor.stream(), editor);
  }

  private static void deleteEach(
      Call call,
      Request request,
      @Nullable StreamValue stream,
      @Nullable GroupEditor acknowledger) {
    ReplySink reply = call.reply();
    if (stream == null) {
      reply.array(request.ids.size());
      request.ids.forEach(id -> reply.integer(NOT_FOUND));
      return;
    }
    List<StreamId> ids = Ids.exact(request.ids);
    Streams.checkReadable(stream, ids);
    long sizeBefore = stream.entries().size();
    reply.array(ids.size());
    for (StreamId id : ids) {
      if (acknowledger != null && !acknowledger.acknowledge(id)) {
        reply.integer(NOT_FOUND);
      } else if (stream.settleReferences(id, request.references)) {
        reply.integer(stream.delete(id) || acknowledger != null ? DELETED : NOT_FOUND);
      } else {
        reply.integer(STILL_NEEDED);
      }
    }
    if (stream.entries().size() < sizeBefore) {
      call.db().announce(call.arg(1), XDEL);
    }
  }

  private static Request request(Call call, int start) {
    References references = null;
    List<byte[]> ids = null;
    for (int position = start; position < call.count(); position++) {
      if (call.is(position, "IDS", 1)) {
        long count = call.longArg(++position, 1, "ERR Number of IDs must be a positive integer");
        if (count >= call.count() - position) {
          throw new ErrorReply("ERR The `numids` parameter must match the number of arguments");
        }
        ids = call.args(position + 1, position + 1 + (int) count);
        position += ids.size();
      } else if (references != null || (references = Streams.references(call, position)) == null) {
        throw ErrorReply.syntax();
      }
    }
    if (ids == null) {
      throw new ErrorReply("ERR IDS option is required");
    }
    return new Request(references == null ? References.KEEPREF : references, ids);
  }
}
