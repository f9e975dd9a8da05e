package dev.millrace.broker.internal.handler.stream;

import static dev.millrace.broker.internal.command.Flag.DENYOOM;
import static dev.millrace.broker.internal.command.Flag.FAST;
import static dev.millrace.broker.internal.command.Flag.WRITE;

import dev.millrace.broker.internal.command.Call;
import dev.millrace.broker.internal.command.CommandTable;
import dev.millrace.broker.internal.command.KeyUse;
import dev.millrace.broker.internal.config.Directives;
import dev.millrace.broker.internal.config.Settings;
import dev.millrace.broker.internal.pubsub.Event;
import dev.millrace.broker.internal.reply.ErrorReply;
import dev.millrace.broker.internal.types.stream.BlockLimits;
import dev.millrace.broker.internal.types.stream.StreamId;
import dev.millrace.broker.internal.types.stream.StreamValue;
import dev.millrace.broker.internal.types.stream.Trim;
import org.jspecify.annotations.Nullable;

/** Adding entries, trimming the oldest, and setting the id that the next must exceed. */
final class AddCommands {
  private static final Event XADD = Streams.event("xadd");
  private static final Event XTRIM = Streams.event("xtrim");
  private static final Event XSETID = Streams.event("xsetid");
  private static final String TRIM_SYNTAX = "(MAXLEN|MINID) [=|~] threshold [LIMIT count:int]";
  private static final long NOT_GIVEN = -1;

  private AddCommands() {}

  static void declare(CommandTable.Family streams) {
    streams
        .add("XADD", -5, AddCommands::add)
        .syntax(
            "key [NOMKSTREAM] "
                + Streams.REFERENCES_SYNTAX
                + " [IDMPAUTO pid|IDMP pid iid] ["
                + TRIM_SYNTAX
                + "] (*|id) (field value)...")
        .summary("Adds an entry to the end of a stream, and may trim the oldest.")
        .flags(WRITE, DENYOOM, FAST)
        .key(KeyUse.UPDATE);
    streams
        .add("XTRIM", -4, AddCommands::trim)
        .syntax("key " + TRIM_SYNTAX + " " + Streams.REFERENCES_SYNTAX)
        .summary("Removes a stream's oldest entries, down to a length or an id.")
        .flags(WRITE)
        .key(KeyUse.DELETE);
    streams
        .add("XSETID", -3, AddCommands::setId)
        .syntax("key last-id [ENTRIESADDED entries-added:int] [MAXDELETEDID max-deleted-id]")
        .summary("Sets the id that a stream's next entry must exceed.")
        .flags(WRITE, DENYOOM, FAST)
        .key(KeyUse.UPDATE);
  }

  private static void add(Call call) {
    AddOptions options = AddOptions.ofAdd(call);
    int firstField = options.end + 1;
    int strings = call.count() - firstField;
    if (strings < 2 || strings % 2 != 0) {
      throw call.wrongArity();
    }
    if (!options.hasOpenSequence && StreamId.MIN.equals(options.id)) {
      throw new ErrorReply("ERR The ID specified in XADD must be greater than 0-0");
    }
    StreamValue stream = Streams.write(call);
    if (stream == null && !options.mayCreate) {
      call.reply().nullBulk();
      return;
    }
    if (stream == null) {
      stream = Streams.create(call, call.arg(1));
    }
    byte[] producer = options.producer;
    StreamId id =
        producer == null
            ? append(call, stream, options)
            : appendOnce(call, stream, options, producer);
    call.reply().bulk(id.toBytes());
  }

  private static StreamId appendOnce(
      Call call, StreamValue stream, AddOptions options, byte[] producer) {
    byte[] message =
        options.message == null
            ? ReceiptCommands.digest(call.argsFrom(options.end + 1))
            : options.message;
    StreamId id = stream.receipts().find(producer, message);
    if (id == null) {
      id = append(call, stream, options);
      stream.receipts().add(producer, message, id);
    } else {
      stream.receipts().countDuplicate();
    }
    return id;
  }

  private static StreamId append(Call call, StreamValue stream, AddOptions options) {
    StreamId id = chooseId(call, stream.lastId(), options);
    BlockLimits limits = blockLimits(call);
    Trim trim = options.trim(limits.entries());
    if (trim != null) {
      trim.checkReadable(stream, 1);
    }
    stream.append(id, call.args(), options.end + 1, limits);
    call.db().announce(call.arg(1), XADD);
    trim(call, stream, trim);
    return id;
  }

  private static StreamId chooseId(Call call, StreamId last, AddOptions options) {
    if (last.equals(StreamId.MAX)) {
      throw new ErrorReply(
          "ERR The stream has exhausted the last possible ID, unable to add more items");
    }
    StreamId id = options.id;
    if (id == null) {
      long nowMillis = call.nowMillis();
      return Long.compareUnsigned(nowMillis, last.millis()) > 0
          ? new StreamId(nowMillis, 0)
          : last.next();
    }
    if (options.hasOpenSequence && id.millis() == last.millis()) {
      id = new StreamId(last.millis(), last.sequence() + 1);
    }
    if (!last.isBefore(id)) {
      throw new ErrorReply(
          "ERR The ID specified in XADD is equal or smaller than the target stream top item");
    }
    return id;
  }

  private static void trim(Call call) {
    AddOptions options = AddOptions.ofTrim(call);
    StreamValue stream = Streams.write(call);
    Trim trim = options.trim(blockLimits(call).entries());
    call.reply().integer(stream == null ? 0 : trim(call, stream, trim));
  }

  private static long trim(Call call, StreamValue stream, @Nullable Trim trim) {
    long removed = trim == null ? 0 : trim.applyTo(stream);
    if (removed > 0) {
      call.db().announce(call.arg(1), XTRIM);
    }
    return removed;
  }

  private static BlockLimits blockLimits(Call call) {
    Settings settings = call.settings();
    return new BlockLimits(
        settings.get(Directives.STREAM_NODE_MAX_ENTRIES),
        settings.get(Directives.STREAM_NODE_MAX_BYTES));
  }

  private static void setId(Call call) {
    StreamId id = Ids.exact(call.arg(2));
    long added = NOT_GIVEN;
    StreamId maxDeleted = StreamId.MIN;
    for (int position = 3; position < call.count(); position += 2) {
      if (call.is(position, "ENTRIESADDED", 1)) {
        added = call.longArg(position + 1);
        if (added < 0) {
          throw new ErrorReply("ERR entries_added must be positive");
        }
      } else if (call.is(position, "MAXDELETEDID", 1)) {
        maxDeleted = Ids.exact(call.arg(position + 1));
        requireAtLeast(id, maxDeleted, "the provided max_deleted_entry_id");
      } else {
        throw ErrorReply.syntax();
      }
    }
    StreamValue stream = Streams.existing(Streams.write(call));
    requireAtLeast(id, stream.maxDeletedId(), "current max_deleted_entry_id");
    requireAtLeast(id, stream.entries().lastId(), "the target stream top item");
    if (added != NOT_GIVEN && added < stream.entries().size()) {
      throw new ErrorReply(
          "ERR The entries_added specified in XSETID is smaller than the target stream length");
    }
    stream.setHistory(
        id,
        added == NOT_GIVEN ? stream.entriesAdded() : added,
        maxDeleted.equals(StreamId.MIN) ? stream.maxDeletedId() : maxDeleted);
    call.db().announce(call.arg(1), XSETID);
    call.reply().ok();
  }

  private static void requireAtLeast(StreamId id, StreamId bound, String boundName) {
    if (id.isBefore(bound)) {
      throw new ErrorReply("ERR The ID specified in XSETID is smaller than " + boundName);
    }
  }
}
