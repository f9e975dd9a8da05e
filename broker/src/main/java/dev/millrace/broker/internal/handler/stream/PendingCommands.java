package dev.millrace.broker.internal.handler.stream;

import static dev.millrace.broker.internal.command.Flag.FAST;
import static dev.millrace.broker.internal.command.Flag.READONLY;
import static dev.millrace.broker.internal.command.Flag.WRITE;
import static java.util.Objects.requireNonNullElse;

import dev.millrace.broker.internal.bytes.Bytes;
import dev.millrace.broker.internal.bytes.Longs;
import dev.millrace.broker.internal.command.Call;
import dev.millrace.broker.internal.command.CommandTable;
import dev.millrace.broker.internal.command.KeyUse;
import dev.millrace.broker.internal.reply.ErrorReply;
import dev.millrace.broker.internal.reply.ReplySink;
import dev.millrace.broker.internal.types.stream.ConsumerGroup;
import dev.millrace.broker.internal.types.stream.GroupEditor;
import dev.millrace.broker.internal.types.stream.PendingEntry;
import dev.millrace.broker.internal.types.stream.PendingList;
import dev.millrace.broker.internal.types.stream.StreamConsumer;
import dev.millrace.broker.internal.types.stream.StreamId;
import dev.millrace.broker.internal.types.stream.StreamValue;
import java.util.ArrayList;
import java.util.List;

/** Listing pending entries, acknowledging them and giving them back. */
final class PendingCommands {
  private static final long NOT_GIVEN = -1;

  /** What {@code XPENDING} shows as the idle time of an entry that was given back. */
  private static final long RELEASED_IDLE = -1;

  /** What giving an entry back does to its count of deliveries. */
  private enum Release {
    SILENT,
    FAIL,
    FATAL;

    long deliveriesAfter(long deliveries) {
      return switch (this) {
        case SILENT -> Math.max(0, deliveries - 1);
        case FAIL -> deliveries;
        case FATAL -> Long.MAX_VALUE;
      };
    }
  }

  private PendingCommands() {}

  static void declare(CommandTable.Family streams) {
    streams
        .add("XACK", -4, PendingCommands::acknowledge)
        .syntax("key group id...")
        .summary("Acknowledges a group's pending entries.")
        .flags(WRITE, FAST)
        .key(KeyUse.UPDATE);
    streams
        .add("XNACK", -7, PendingCommands::release)
        .syntax("key group (SILENT|FAIL|FATAL) IDS numids:int id... [RETRYCOUNT count:int] [FORCE]")
        .summary("Gives pending entries back to their group, to be claimed at once.")
        .flags(WRITE, FAST)
        .key(KeyUse.UPDATE);
    streams
        .add("XPENDING", -3, PendingCommands::pending)
        .syntax("key group [[IDLE min-idle-time:int] start end count:int [consumer]]")
        .summary("Sums up or lists a group's pending entries.")
        .flags(READONLY)
        .key(KeyUse.READ);
  }

  private static void acknowledge(Call call) {
    Streams.countRead(call, call.arg(1));
    GroupEditor editor = Streams.editGroup(call);
    int acknowledged = 0;
    if (editor != null) {
      for (StreamId id : Ids.exact(call.argsFrom(3))) {
        acknowledged += editor.acknowledge(id) ? 1 : 0;
      }
    }
    call.reply().integer(acknowledged);
  }

  private static void release(Call call) {
    GroupEditor editor = Streams.editExistingGroup(call);
    Release release = releaseArg(call);
    List<byte[]> ids = null;
    long retryCount = NOT_GIVEN;
    boolean force = false;
    for (int position = 4; position < call.count(); position++) {
      if (call.is(position, "IDS", 1)) {
        long count = call.longArg(++position, 1, "ERR numids must be a positive integer");
        if (count >= call.count() - position) {
          throw new ErrorReply("ERR number of IDs doesn't match numids");
        }
        ids = call.args(position + 1, position + 1 + (int) count);
        position += ids.size();
      } else if (call.is(position, "RETRYCOUNT", 1)) {
        retryCount = call.longArg(++position);
        if (retryCount < 0) {
          throw new ErrorReply("ERR Invalid RETRYCOUNT value, must be >= 0");
        }
      } else if (call.is(position, "FORCE")) {
        force = true;
      } else {
        throw new ErrorReply("ERR Unrecognized XNACK option " + Streams.quote(call.arg(position)));
      }
    }
    if (ids == null) {
      throw new ErrorReply("ERR syntax error, expected IDS keyword");
    }
    List<StreamId> parsed = Ids.exact(ids);
    if (force) {
      Streams.checkReadable(editor.stream(), parsed);
    }
    int released = 0;
    for (StreamId id : parsed) {
      PendingEntry pending = editor.group().pending().find(id);
      if (pending != null || (force && editor.stream().entries().contains(id))) {
        long byMode = release.deliveriesAfter(pending == null ? 0 : pending.deliveries());
        long deliveries = retryCount == NOT_GIVEN ? byMode : retryCount;
        editor.assign(id, null, PendingEntry.RELEASED_AT_MILLIS, deliveries);
        released++;
      }
    }
    call.reply().integer(released);
  }

  private static Release releaseArg(Call call) {
    for (Release release : Release.values()) {
      if (call.is(3, release.name())) {
        return release;
      }
    }
    throw new ErrorReply("ERR mode must be SILENT, FAIL, or FATAL");
  }

  private static void pending(Call call) {
    if (call.count() == 3) {
      summarize(call.reply(), group(call));
      return;
    }
    if (call.count() < 6 || call.count() > 9) {
      throw ErrorReply.syntax();
    }
    boolean hasIdle = call.is(3, "IDLE");
    long minIdleMillis = hasIdle ? call.longArg(4) : 0;
    int start = hasIdle ? 5 : 3;
    if (start + 3 > call.count()) {
      throw ErrorReply.syntax();
    }
    long limit = call.longArg(start + 2);
    StreamId first = Ids.rangeStart(call.arg(start));
    StreamId last = Ids.rangeEnd(call.arg(start + 1));
    ConsumerGroup group = group(call);
    PendingList list = group.pending();
    if (start + 3 < call.count()) {
      StreamConsumer consumer = group.consumer(call.arg(start + 3));
      if (consumer == null) {
        call.reply().array(0);
        return;
      }
      list = consumer.pending();
    }
    long nowMillis = call.nowMillis();
    List<PendingEntry> found = new ArrayList<>();
    list.visitFrom(
        first,
        pending -> {
          boolean wanted = found.size() < limit && !last.isBefore(pending.id());
          if (wanted && pending.isIdleFor(minIdleMillis, nowMillis)) {
            found.add(pending);
          }
          return wanted;
        });
    list(call.reply(), found, nowMillis);
  }

  private static void list(ReplySink reply, List<PendingEntry> entries, long nowMillis) {
    reply.array(entries.size());
    for (PendingEntry pending : entries) {
      reply.array(4);
      reply.bulk(pending.id().toBytes());
      reply.bulk(requireNonNullElse(pending.consumer(), Bytes.EMPTY));
      reply.integer(pending.consumer() == null ? RELEASED_IDLE : pending.idleMillis(nowMillis));
      reply.integer(pending.deliveries());
    }
  }

  private static void summarize(ReplySink reply, ConsumerGroup group) {
    PendingList pending = group.pending();
    reply.array(4);
    reply.integer(pending.size());
    if (pending.size() == 0) {
      reply.nullBulk();
      reply.nullBulk();
      reply.nullArray();
      return;
    }
    reply.bulk(pending.get(0).id().toBytes());
    reply.bulk(pending.get(pending.size() - 1).id().toBytes());
    List<StreamConsumer> holders =
        group.consumers().stream().filter(consumer -> consumer.pending().size() > 0).toList();
    reply.array(holders.size());
    for (StreamConsumer holder : holders) {
      reply.array(2);
      reply.bulk(holder.key());
      reply.bulk(Longs.format(holder.pending().size()));
    }
  }

  private static ConsumerGroup group(Call call) {
    StreamValue stream = call.db().read(call.arg(1), StreamValue.TYPE);
    ConsumerGroup group = stream == null ? null : stream.group(call.arg(2));
    if (group == null) {
      throw Streams.noKeyOrGroup(call.arg(1), call.arg(2), "");
    }
    return group;
  }
}
