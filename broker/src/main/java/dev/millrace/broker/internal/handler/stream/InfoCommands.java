package dev.millrace.broker.internal.handler.stream;

import static dev.millrace.broker.internal.command.Flag.READONLY;
import static java.util.Objects.requireNonNullElse;

import dev.millrace.broker.internal.bytes.Bytes;
import dev.millrace.broker.internal.command.Call;
import dev.millrace.broker.internal.command.CommandTable;
import dev.millrace.broker.internal.command.Declaration;
import dev.millrace.broker.internal.command.KeySpec;
import dev.millrace.broker.internal.command.KeyUse;
import dev.millrace.broker.internal.reply.ReplySink;
import dev.millrace.broker.internal.types.stream.ConsumerGroup;
import dev.millrace.broker.internal.types.stream.EntryLog;
import dev.millrace.broker.internal.types.stream.PendingEntry;
import dev.millrace.broker.internal.types.stream.PendingList;
import dev.millrace.broker.internal.types.stream.Progress;
import dev.millrace.broker.internal.types.stream.Receipts;
import dev.millrace.broker.internal.types.stream.StreamConsumer;
import dev.millrace.broker.internal.types.stream.StreamId;
import dev.millrace.broker.internal.types.stream.StreamValue;

/** {@code XINFO}: descriptions of a stream, its groups and their consumers. */
final class InfoCommands {
  private static final long DEFAULT_FULL_COUNT = 10;
  private static final int COMMON_STREAM_FIELDS = 13;

  private final Call call;
  private final ReplySink reply;
  private final StreamValue stream;
  private final Progress progress;

  private InfoCommands(Call call) {
    this.call = call;
    reply = call.reply();
    stream = Streams.existing(call.db().read(call.arg(2), StreamValue.TYPE));
    progress = new Progress(stream);
  }

  static void declare(CommandTable.Family streams) {
    Declaration info = streams.container("XINFO").summary("Describes a stream and its groups.");
    reading(info.subcommand("STREAM", -3, call -> new InfoCommands(call).stream()))
        .syntax("key [FULL [COUNT count:int]]")
        .summary("Describes a stream; with FULL, its entries, groups and pending entries too.");
    reading(info.subcommand("GROUPS", 3, call -> new InfoCommands(call).groups()))
        .syntax("key")
        .summary("Lists a stream's groups, with how far each has read.");
    reading(info.subcommand("CONSUMERS", 4, call -> new InfoCommands(call).consumers()))
        .syntax("key group")
        .summary("Lists a group's consumers, with how long each has been idle.");
  }

  private static Declaration reading(Declaration subcommand) {
    return subcommand.flags(READONLY).keys(KeySpec.at(2, KeyUse.READ));
  }

  private void stream() {
    if (call.count() == 3) {
      commonFields(3);
      field("groups", stream.groups().size());
      edgeEntry("first-entry", stream.entries().firstId());
      edgeEntry("last-entry", stream.entries().lastId());
      return;
    }
    if (!call.is(3, "FULL") || (call.count() != 4 && !(call.count() == 6 && call.is(4, "COUNT")))) {
      throw Streams.subcommandSyntax(call);
    }
    long count = call.count() == 6 ? call.longArg(5) : DEFAULT_FULL_COUNT;
    long limit = Streams.limitOrAll(count < 0 ? DEFAULT_FULL_COUNT : count);
    EntryLog entries = stream.entries();
    commonFields(2);
    reply.bulk("entries");
    entries.writeTo(reply, StreamId.MIN, entries.countAfter(StreamId.MIN, limit), false);
    reply.bulk("groups");
    reply.array(stream.groups().size());
    stream.groups().forEach(group -> fullGroup(group, limit));
  }

  private void commonFields(int furtherFields) {
    EntryLog entries = stream.entries();
    Receipts receipts = stream.receipts();
    reply.map(COMMON_STREAM_FIELDS + furtherFields);
    field("length", entries.size());
    // There is no radix tree here: these count the blocks, without and with their root.
    field("radix-tree-keys", entries.blockCount());
    field("radix-tree-nodes", entries.blockCount() + 1L);
    field("last-generated-id", stream.lastId().toBytes());
    field("max-deleted-entry-id", stream.maxDeletedId().toBytes());
    field("entries-added", stream.entriesAdded());
    field("recorded-first-entry-id", entries.firstId().toBytes());
    field("idmp-duration", receipts.durationSeconds());
    field("idmp-maxsize", receipts.maxPerProducer());
    field("pids-tracked", receipts.producers());
    field("iids-tracked", receipts.size());
    field("iids-added", receipts.added());
    field("iids-duplicates", receipts.duplicates());
  }

  private void edgeEntry(String name, StreamId id) {
    reply.bulk(name);
    if (stream.entries().size() == 0) {
      reply.nullBulk();
    } else {
      Streams.writeEntry(reply, stream.entries(), id);
    }
  }

  private void fullGroup(ConsumerGroup group, long limit) {
    reply.map(8);
    field("name", group.key());
    position(group);
    field("pel-count", group.pending().size());
    field("nacked-count", group.released());
    pendingEntries(group.pending(), limit, true);
    reply.bulk("consumers");
    reply.array(group.consumers().size());
    for (StreamConsumer consumer : group.consumers()) {
      reply.map(5);
      field("name", consumer.key());
      field("seen-time", consumer.seenAtMillis());
      field("active-time", consumer.activeAtMillis());
      field("pel-count", consumer.pending().size());
      pendingEntries(consumer.pending(), limit, false);
    }
  }

  private void pendingEntries(PendingList list, long limit, boolean withConsumer) {
    int count = (int) Math.min(limit, list.size());
    reply.bulk("pending");
    reply.array(count);
    for (int rank = 0; rank < count; rank++) {
      PendingEntry pending = list.get(rank);
      reply.array(withConsumer ? 4 : 3);
      reply.bulk(pending.id().toBytes());
      if (withConsumer) {
        reply.bulk(requireNonNullElse(pending.consumer(), Bytes.EMPTY));
      }
      reply.integer(pending.deliveredAtMillis());
      reply.integer(pending.deliveries());
    }
  }

  private void groups() {
    reply.array(stream.groups().size());
    for (ConsumerGroup group : stream.groups()) {
      reply.map(6);
      field("name", group.key());
      field("consumers", group.consumers().size());
      field("pending", group.pending().size());
      position(group);
    }
  }

  private void position(ConsumerGroup group) {
    field("last-delivered-id", group.lastDeliveredId().toBytes());
    countIfKnown("entries-read", group.entriesRead());
    countIfKnown("lag", progress.lag(group));
  }

  private void consumers() {
    ConsumerGroup group = stream.group(call.arg(3));
    if (group == null) {
      throw Streams.noGroup(call);
    }
    reply.array(group.consumers().size());
    for (StreamConsumer consumer : group.consumers()) {
      long activeAt = consumer.activeAtMillis();
      reply.map(4);
      field("name", consumer.key());
      field("pending", consumer.pending().size());
      field("idle", millisSince(consumer.seenAtMillis()));
      field("inactive", activeAt == StreamConsumer.NEVER_ACTIVE ? activeAt : millisSince(activeAt));
    }
  }

  private long millisSince(long timeMillis) {
    return Math.max(0, call.nowMillis() - timeMillis);
  }

  private void countIfKnown(String name, long count) {
    if (count == ConsumerGroup.UNKNOWN) {
      reply.bulk(name);
      reply.nullBulk();
    } else {
      field(name, count);
    }
  }

  private void field(String name, long value) {
    reply.bulk(name);
    reply.integer(value);
  }

  private void field(String name, byte[] value) {
    reply.bulk(name);
    reply.bulk(value);
  }
}
