package dev.millrace.broker.internal.handler.stream;

import static java.util.Objects.requireNonNull;

import dev.millrace.broker.internal.bytes.Bytes;
import dev.millrace.broker.internal.command.Call;
import dev.millrace.broker.internal.reply.ErrorReply;
import dev.millrace.broker.internal.reply.ReplySink;
import dev.millrace.broker.internal.types.stream.ConsumerGroup;
import dev.millrace.broker.internal.types.stream.EntryCursor;
import dev.millrace.broker.internal.types.stream.EntryLog;
import dev.millrace.broker.internal.types.stream.GroupEditor;
import dev.millrace.broker.internal.types.stream.PendingEntry;
import dev.millrace.broker.internal.types.stream.StreamConsumer;
import dev.millrace.broker.internal.types.stream.StreamId;
import dev.millrace.broker.internal.types.stream.StreamValue;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The work of {@code XREADGROUP} on one of its streams. The constructor only checks the arguments,
 * and changes nothing.
 */
final class GroupRead {
  final byte[] key;

  private final Call call;
  private final ReadOptions options;
  private final GroupEditor editor;
  private final EntryLog entries;

  /** The id after which the consumer's own pending entries are wanted; null for new entries. */
  private final @Nullable StreamId historyAfter;

  /** The pending entries that are delivered again, as they were before. */
  private final List<PendingEntry> repeats = new ArrayList<>();

  private StreamId newAfter = StreamId.MIN;
  private long limit;
  private int newCount;
  private boolean claiming;
  private long millisUntilClaim = Long.MAX_VALUE;

  GroupRead(Call call, ReadOptions options, int streamIndex) {
    this.call = call;
    this.options = options;
    key = options.keys.get(streamIndex);
    Streams.countRead(call, key);
    StreamValue stream = call.db().write(key, StreamValue.TYPE);
    GroupEditor found = stream == null ? null : stream.editGroup(options.group);
    if (found == null) {
      throw Streams.noKeyOrGroup(key, options.group, " in XREADGROUP with GROUP option");
    }
    editor = found;
    entries = found.stream().entries();
    historyAfter = historyStart(call.arg(options.firstId + streamIndex));
    if (entries.diskBytes() > 0) {
      checkReadable();
    }
  }

  /** Delivers, and says whether the reply has a part for this stream. */
  boolean run() {
    StreamConsumer consumer = Streams.askingConsumer(call, key, editor, options.consumer);
    limit = affordableLimit();
    if (historyAfter != null) {
      // As in Redis, CLAIM lapses from the first stream whose history is asked for.
      options.stopClaiming();
      repeatHistory(consumer, historyAfter);
      return true;
    }
    claiming = options.claims();
    if (claiming) {
      claimIdle(consumer);
    }
    newAfter = editor.group().lastDeliveredId();
    newCount = entries.countAfter(newAfter, limit - repeats.size());
    if (newCount > 0) {
      editor.deliver(consumer, newCount, options.awaitAck, call.nowMillis());
    }
    return newCount > 0 || !repeats.isEmpty();
  }

  /** After a run that found nothing: how long until a pending entry is idle enough to claim. */
  long millisUntilClaim() {
    return millisUntilClaim;
  }

  void writeTo(ReplySink reply) {
    if (historyAfter != null) {
      reply.array(repeats.size());
      repeats.forEach(pending -> Streams.writeEntry(reply, entries, pending.id()));
    } else if (claiming) {
      writeWithDeliveries(reply);
    } else {
      entries.writeAfter(reply, newAfter, newCount);
    }
  }

  private long affordableLimit() {
    return Math.min(options.limit, Streams.affordableCount(call, editor, options.consumer));
  }

  /**
   * Reads what {@link #run} will need, so that a damaged block delivers nothing from any stream.
   */
  private void checkReadable() {
    limit = affordableLimit();
    ConsumerGroup group = editor.group();
    if (historyAfter == null) {
      if (options.claims()) {
        group.visitByIdleness(this::considerClaim);
      }
      entries.checkReadableAfter(group.lastDeliveredId(), limit);
    } else {
      StreamConsumer consumer = group.consumer(options.consumer);
      if (consumer != null) {
        consumer.pending().visitFrom(historyAfter.next(), this::addRepeat);
      }
      repeats.forEach(pending -> entries.checkReadable(pending.id()));
    }
    repeats.clear();
    millisUntilClaim = Long.MAX_VALUE;
  }

  private void repeatHistory(StreamConsumer consumer, StreamId after) {
    consumer.pending().visitFrom(after.next(), this::addRepeat);
    for (PendingEntry pending : repeats) {
      if (entries.contains(pending.id())) {
        editor.assign(pending.id(), consumer, call.nowMillis(), pending.nextDeliveries());
      }
    }
  }

  private void claimIdle(StreamConsumer consumer) {
    long nowMillis = call.nowMillis();
    editor.group().visitByIdleness(this::considerClaim);
    for (PendingEntry pending : repeats) {
      editor.assign(pending.id(), consumer, nowMillis, pending.nextDeliveries());
    }
    if (!repeats.isEmpty()) {
      editor.markActive(consumer, nowMillis);
    }
  }

  /** Says whether a less idle entry could still be claimed. */
  private boolean considerClaim(PendingEntry pending) {
    if (!pending.isIdleFor(options.claimIdleMillis, call.nowMillis())) {
      millisUntilClaim = options.claimIdleMillis - pending.idleMillis(call.nowMillis());
      return false;
    }
    return !entries.contains(pending.id()) || addRepeat(pending);
  }

  /** Adds an entry to deliver again, and returns whether the count leaves room for more. */
  private boolean addRepeat(PendingEntry pending) {
    repeats.add(pending);
    return repeats.size() < limit;
  }

  private void writeWithDeliveries(ReplySink reply) {
    reply.array(repeats.size() + newCount);
    for (PendingEntry pending : repeats) {
      EntryCursor entry = requireNonNull(entries.find(pending.id()));
      write(reply, entry, pending.idleMillis(call.nowMillis()), pending.deliveries());
    }
    EntryCursor cursor = entries.upFrom(newAfter.next());
    for (int i = 0; i < newCount && cursor.advance(); i++) {
      write(reply, cursor, 0, 0);
    }
    entries.readAhead(newAfter, cursor);
  }

  private static void write(ReplySink reply, EntryCursor entry, long idleMillis, long deliveries) {
    reply.array(4);
    entry.writeTo(reply);
    reply.integer(idleMillis);
    reply.integer(deliveries);
  }

  private static @Nullable StreamId historyStart(byte[] text) {
    if (Ids.is(text, '$') || Ids.is(text, '+')) {
      throw new ErrorReply(
          ("ERR The %1$s ID is meaningless in the context of XREADGROUP: you want to read the"
                  + " history of this consumer by specifying a proper ID, or use the > ID to get"
                  + " new messages. The %1$s ID would just return an empty result set.")
              .formatted(Bytes.text(text)));
    }
    // Redis takes the greatest id to mean the same as >.
    StreamId id = Ids.is(text, '>') ? StreamId.MAX : Ids.exact(text);
    return id.equals(StreamId.MAX) ? null : id;
  }
}
