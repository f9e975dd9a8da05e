package dev.millrace.broker.internal.handler.stream;

import static dev.millrace.broker.internal.command.Flag.CONSUMES;
import static dev.millrace.broker.internal.command.Flag.FAST;
import static dev.millrace.broker.internal.command.Flag.WRITE;

import dev.millrace.broker.internal.bytes.Longs;
import dev.millrace.broker.internal.command.Call;
import dev.millrace.broker.internal.command.CommandTable;
import dev.millrace.broker.internal.command.KeyUse;
import dev.millrace.broker.internal.reply.ErrorReply;
import dev.millrace.broker.internal.types.stream.GroupEditor;
import dev.millrace.broker.internal.types.stream.PendingEntry;
import dev.millrace.broker.internal.types.stream.PendingList;
import dev.millrace.broker.internal.types.stream.StreamConsumer;
import dev.millrace.broker.internal.types.stream.StreamId;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Taking over pending entries that other consumers have left idle. */
final class ClaimCommands {
  private static final long NOT_GIVEN = -1;
  private static final long DEFAULT_COUNT = 100;
  private static final long MAX_COUNT = Long.MAX_VALUE / 16;
  private static final long LOOKS_PER_CLAIM = 10;
  private static final String BAD_COUNT = "ERR COUNT must be > 0";

  private final Call call;
  private final List<StreamId> claimed = new ArrayList<>();
  private final List<StreamId> deleted = new ArrayList<>();
  private long minIdleMillis;
  private long deliveredAtMillis;
  private long retryCount = NOT_GIVEN;
  private boolean force;
  private boolean justIds;

  private ClaimCommands(Call call) {
    this.call = call;
    deliveredAtMillis = call.nowMillis();
  }

  static void declare(CommandTable.Family streams) {
    streams
        .add("XCLAIM", -6, call -> new ClaimCommands(call).claimNamed())
        .syntax(
            "key group consumer min-idle-time:int id... [IDLE ms:int] [TIME unix-ms:time]"
                + " [RETRYCOUNT count:int] [FORCE] [JUSTID] [LASTID lastid]")
        .summary("Gives a consumer those of the named pending entries that are idle enough.")
        .flags(WRITE, FAST, CONSUMES)
        .key(KeyUse.UPDATE);
    streams
        .add("XAUTOCLAIM", -6, call -> new ClaimCommands(call).claimByScan())
        .syntax("key group consumer min-idle-time:int start [COUNT count:int] [JUSTID]")
        .summary("Scans a group's pending entries, and gives a consumer those idle enough.")
        .flags(WRITE, FAST, CONSUMES)
        .key(KeyUse.DELETE);
  }

  private void claimNamed() {
    Streams.countRead(call, call.arg(1));
    GroupEditor editor = Streams.editExistingGroup(call);
    minIdleMillis = Longs.parse(call.arg(4), "ERR Invalid min-idle-time argument for XCLAIM");
    List<StreamId> ids = new ArrayList<>();
    int position = 5;
    for (StreamId id;
        position < call.count() && (id = Ids.tryExact(call.arg(position))) != null; ) {
      ids.add(id);
      position++;
    }
    StreamId lastId = readOptions(position);
    Streams.checkReadable(editor.stream(), ids);
    if (editor.group().lastDeliveredId().isBefore(lastId)) {
      editor.moveTo(lastId, editor.group().entriesRead());
    }
    StreamConsumer consumer = Streams.askingConsumer(call, call.arg(1), editor, call.arg(3));
    for (StreamId id : ids) {
      claim(editor, consumer, id, editor.group().pending().find(id));
    }
    finish(editor, consumer);
  }

  /** Reads the options of {@code XCLAIM}, and returns its {@code LASTID}. */
  private StreamId readOptions(int start) {
    StreamId lastId = StreamId.MIN;
    for (int position = start; position < call.count(); position++) {
      if (call.is(position, "FORCE")) {
        force = true;
      } else if (call.is(position, "JUSTID")) {
        justIds = true;
      } else if (call.is(position, "IDLE", 1)) {
        deliveredAtMillis = call.nowMillis() - optionValue(++position, "IDLE");
      } else if (call.is(position, "TIME", 1)) {
        deliveredAtMillis = optionValue(++position, "TIME");
      } else if (call.is(position, "RETRYCOUNT", 1)) {
        retryCount = optionValue(++position, "RETRYCOUNT");
      } else if (call.is(position, "LASTID", 1)) {
        lastId = Ids.exact(call.arg(++position));
      } else {
        throw new ErrorReply("ERR Unrecognized XCLAIM option " + Streams.quote(call.arg(position)));
      }
    }
    // The client's clock may be off, which is no reason to fail.
    if (deliveredAtMillis < 0 || deliveredAtMillis > call.nowMillis()) {
      deliveredAtMillis = call.nowMillis();
    }
    return lastId;
  }

  private long optionValue(int position, String option) {
    return Longs.parse(call.arg(position), "ERR Invalid " + option + " option argument for XCLAIM");
  }

  private void claimByScan() {
    Streams.countRead(call, call.arg(1));
    minIdleMillis = Longs.parse(call.arg(4), "ERR Invalid min-idle-time argument for XAUTOCLAIM");
    StreamId start = Ids.rangeStart(call.arg(5));
    long count = DEFAULT_COUNT;
    for (int position = 6; position < call.count(); position++) {
      if (call.is(position, "COUNT", 1)) {
        count = call.longArg(++position, 1, BAD_COUNT);
        if (count > MAX_COUNT) {
          throw new ErrorReply(BAD_COUNT);
        }
      } else if (call.is(position, "JUSTID")) {
        justIds = true;
      } else {
        throw ErrorReply.syntax();
      }
    }
    GroupEditor editor = Streams.editExistingGroup(call);
    count = Math.min(count, Streams.affordableCount(call, editor, call.arg(3)));
    PendingList list = editor.group().pending();
    int rank = list.countBelow(start);
    if (editor.stream().diskBytes() > 0) {
      long end = Math.min(list.size(), rank + count * LOOKS_PER_CLAIM);
      for (int each = rank; each < end; each++) {
        editor.stream().entries().checkReadable(list.get(each).id());
      }
    }
    StreamConsumer consumer = Streams.askingConsumer(call, call.arg(1), editor, call.arg(3));
    for (long looks = count * LOOKS_PER_CLAIM;
        looks > 0 && claimed.size() + deleted.size() < count && rank < list.size();
        looks--) {
      PendingEntry pending = list.get(rank);
      int sizeBefore = list.size();
      claim(editor, consumer, pending.id(), pending);
      rank += list.size() == sizeBefore ? 1 : 0;
    }
    call.reply().array(3);
    call.reply().bulk((rank < list.size() ? list.get(rank).id() : StreamId.MIN).toBytes());
    finish(editor, consumer);
    writeIds(deleted);
  }

  /** Claims one entry if it may. One that the stream no longer has stops being pending. */
  private void claim(
      GroupEditor editor, StreamConsumer consumer, StreamId id, @Nullable PendingEntry pending) {
    if (!editor.stream().entries().contains(id)) {
      editor.acknowledge(id);
      deleted.add(id);
    } else if (pending == null ? force : pending.isIdleFor(minIdleMillis, call.nowMillis())) {
      editor.assign(id, consumer, deliveredAtMillis, deliveriesAfterClaim(pending));
      claimed.add(id);
    }
  }

  private long deliveriesAfterClaim(@Nullable PendingEntry pending) {
    if (retryCount >= 0) {
      return retryCount;
    }
    if (pending == null) {
      // An entry that FORCE makes pending counts as delivered once before this claim.
      return justIds ? 1 : 2;
    }
    return justIds ? pending.deliveries() : pending.nextDeliveries();
  }

  private void finish(GroupEditor editor, StreamConsumer consumer) {
    if (!claimed.isEmpty()) {
      editor.markActive(consumer, call.nowMillis());
    }
    if (justIds) {
      writeIds(claimed);
    } else {
      call.reply().array(claimed.size());
      claimed.forEach(id -> Streams.writeEntry(call.reply(), editor.stream().entries(), id));
    }
  }

  private void writeIds(List<StreamId> ids) {
    call.reply().array(ids.size());
    ids.forEach(id -> call.reply().bulk(id.toBytes()));
  }
}
