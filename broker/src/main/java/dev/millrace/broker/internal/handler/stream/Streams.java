package dev.millrace.broker.internal.handler.stream;

import dev.millrace.broker.internal.bytes.Bytes;
import dev.millrace.broker.internal.command.Call;
import dev.millrace.broker.internal.config.Directives;
import dev.millrace.broker.internal.config.Settings;
import dev.millrace.broker.internal.pubsub.Event;
import dev.millrace.broker.internal.pubsub.NotifyFlag;
import dev.millrace.broker.internal.reply.ErrorReply;
import dev.millrace.broker.internal.reply.ReplySink;
import dev.millrace.broker.internal.types.stream.BlockLimits;
import dev.millrace.broker.internal.types.stream.EntryCursor;
import dev.millrace.broker.internal.types.stream.EntryLog;
import dev.millrace.broker.internal.types.stream.GroupEditor;
import dev.millrace.broker.internal.types.stream.References;
import dev.millrace.broker.internal.types.stream.StreamConsumer;
import dev.millrace.broker.internal.types.stream.StreamId;
import dev.millrace.broker.internal.types.stream.StreamValue;
import java.util.List;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** Lookups and small steps that the stream commands share. */
final class Streams {
  static final String REFERENCES_SYNTAX = "[KEEPREF|DELREF|ACKED]";

  private static final List<References> REFERENCES = List.of(References.values());
  private static final Event CREATE_CONSUMER = event("xgroup-createconsumer");

  /** About the memory that a delivery takes: a pending entry, and the framing of its reply. */
  private static final int DELIVERY_BYTES = 256;

  private Streams() {}

  static Event event(String name) {
    return new Event(NotifyFlag.STREAM, name);
  }

  /** Creates the stream at a missing key. It keeps the receipt limits that are now configured. */
  static StreamValue create(Call call, byte[] key) {
    Settings settings = call.settings();
    StreamValue stream = call.db().writeOrCreate(key, StreamValue.TYPE);
    stream
        .receipts()
        .configure(
            settings.get(Directives.STREAM_IDMP_DURATION).intValue(),
            settings.get(Directives.STREAM_IDMP_MAXSIZE).intValue());
    return stream;
  }

  /** The stream at the first argument, to be changed. */
  static @Nullable StreamValue write(Call call) {
    return call.db().write(call.arg(1), StreamValue.TYPE);
  }

  /** For the writing commands that Redis counts as reads too, with a hit or a {@code keymiss}. */
  static void countRead(Call call, byte[] key) {
    call.db().inspect(key);
  }

  static StreamValue existing(@Nullable StreamValue stream) {
    if (stream == null) {
      throw ErrorReply.noSuchKey();
    }
    return stream;
  }

  /** The group that the first two arguments name, to be changed. */
  static @Nullable GroupEditor editGroup(Call call) {
    StreamValue stream = write(call);
    return stream == null ? null : stream.editGroup(call.arg(2));
  }

  static GroupEditor editExistingGroup(Call call) {
    GroupEditor editor = editGroup(call);
    if (editor == null) {
      throw noKeyOrGroup(call.arg(1), call.arg(2), "");
    }
    return editor;
  }

  static ErrorReply noKeyOrGroup(byte[] key, byte[] group, String suffix) {
    return new ErrorReply(
        "NOGROUP No such key " + quote(key) + " or consumer group " + quote(group) + suffix);
  }

  /** For a subcommand, whose key and group follow its name. */
  static ErrorReply noGroup(Call call) {
    return new ErrorReply(
        "NOGROUP No such consumer group "
            + quote(call.arg(3))
            + " for key name "
            + quote(call.arg(2)));
  }

  static ErrorReply subcommandSyntax(Call call) {
    return new ErrorReply(
        "ERR unknown subcommand or wrong number of arguments for "
            + quote(call.arg(1))
            + ". Try "
            + call.text(0).toUpperCase(Locale.ROOT)
            + " HELP.");
  }

  static String quote(byte[] text) {
    return "'" + Bytes.excerpt(text, text.length) + "'";
  }

  /** Adds and announces a consumer unless it exists, and says whether it did. */
  static boolean createConsumer(Call call, byte[] key, GroupEditor editor, byte[] name) {
    boolean created = editor.createConsumer(name, call.nowMillis());
    if (created) {
      call.db().announce(key, CREATE_CONSUMER);
    }
    return created;
  }

  /** The consumer that is asking for entries, created if it is new. */
  static StreamConsumer askingConsumer(Call call, byte[] key, GroupEditor editor, byte[] name) {
    createConsumer(call, key, editor, name);
    return editor.see(name, call.nowMillis());
  }

  /** Entries cost more once delivered, so a read or claim must not take all of a full stream. */
  static long affordableCount(Call call, GroupEditor editor, byte[] consumer) {
    long roomBytes = call.memory().deliveryRoomBytes();
    EntryLog entries = editor.stream().entries();
    // A block stores a repeated value only once, so the reply for its entries may be larger than
    // the block.
    long blockBytes =
        Math.min(call.settings().get(Directives.STREAM_NODE_MAX_BYTES), BlockLimits.MAX_BYTES);
    long streamBytes =
        Math.max(entries.heapBytes() + entries.diskBytes(), entries.blockCount() * blockBytes);
    // The record of each claim names the group and the consumer.
    long entryBytes =
        streamBytes / Math.max(1, entries.size()) + editor.group().key().length + consumer.length;
    return Math.max(1, roomBytes / (DELIVERY_BYTES + entryBytes));
  }

  /** Meets a damaged block before the command has changed anything. */
  static void checkReadable(StreamValue stream, List<StreamId> ids) {
    if (stream.diskBytes() > 0) {
      ids.forEach(stream.entries()::checkReadable);
    }
  }

  static @Nullable References references(Call call, int position) {
    for (References references : REFERENCES) {
      if (call.is(position, references.name())) {
        return references;
      }
    }
    return null;
  }

  /** Writes an entry as its id and fields, or with a null if the stream no longer has it. */
  static void writeEntry(ReplySink reply, EntryLog entries, StreamId id) {
    EntryCursor entry = entries.find(id);
    reply.array(2);
    if (entry == null) {
      reply.bulk(id.toBytes());
      reply.nullArray();
    } else {
      entry.writeTo(reply);
    }
  }

  /** Turns a count into a limit. As in the protocol, zero or less means no limit. */
  static long limitOrAll(long count) {
    return count > 0 ? count : Long.MAX_VALUE;
  }
}
