package dev.millrace.broker.internal.rdb;

import dev.millrace.broker.internal.config.RdbFormat;
import dev.millrace.broker.internal.reply.BulkSink;
import dev.millrace.broker.internal.types.stream.ConsumerGroup;
import dev.millrace.broker.internal.types.stream.EntryCursor;
import dev.millrace.broker.internal.types.stream.EntryLog;
import dev.millrace.broker.internal.types.stream.PendingEntry;
import dev.millrace.broker.internal.types.stream.PendingList;
import dev.millrace.broker.internal.types.stream.Receipts;
import dev.millrace.broker.internal.types.stream.StreamConsumer;
import dev.millrace.broker.internal.types.stream.StreamId;
import dev.millrace.broker.internal.types.stream.StreamValue;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.Consumer;

/** Writes what {@link StreamReader} reads, with a node for each block. */
final class StreamWriter implements BulkSink {
  /** Flags and the two parts of the id. */
  private static final int LEADING_CELLS = 3;

  private final RdbOutput out;
  private final int type;
  private final StreamValue stream;
  private final List<Row> rows = new ArrayList<>();

  private record Row(StreamId id, List<byte[]> names, List<byte[]> values) {}

  StreamWriter(RdbOutput out, int type, StreamValue stream) {
    this.out = out;
    this.type = type;
    this.stream = stream;
  }

  static int typeOf(StreamValue stream, RdbFormat format) {
    Receipts receipts = stream.receipts();
    List<ConsumerGroup> groups = stream.groups();
    boolean hasReleases = groups.stream().anyMatch(group -> group.released() > 0);
    if (format == RdbFormat.VALKEY) {
      RdbException.check(!hasReleases, "Valkey has no form for entries that XNACK gave back");
      RdbException.check(receipts.size() == 0, "Valkey has no form for a stream's idempotent ids");
    } else if (hasReleases) {
      return Code.STREAM_WITH_RELEASES;
    } else if (receipts.added() != 0
        || receipts.size() > 0
        || receipts.durationSeconds() != Receipts.DEFAULT_DURATION_SECONDS
        || receipts.maxPerProducer() != Receipts.DEFAULT_MAX_PER_PRODUCER) {
      return Code.STREAM_WITH_RECEIPTS;
    }
    if (groups.stream()
        .flatMap(group -> group.consumers().stream())
        .anyMatch(consumer -> consumer.activeAtMillis() != consumer.seenAtMillis())) {
      return Code.STREAM_WITH_ACTIVE_TIMES;
    }
    boolean hasNoHistory =
        groups.isEmpty()
            && stream.entriesAdded() == stream.entries().size()
            && stream.maxDeletedId().equals(StreamId.MIN);
    return hasNoHistory ? Code.STREAM : Code.STREAM_WITH_HISTORY;
  }

  /** The number that ends an entry: how many cells came before it. */
  static long cellsOfEntry(int pairs, boolean sameNames) {
    return LEADING_CELLS + (sameNames ? pairs : 1 + 2L * pairs);
  }

  void write() {
    EntryLog entries = stream.entries();
    out.number(entries.blockCount());
    if (entries.size() > 0) {
      writeNodes(entries.upFrom(StreamId.MIN));
    }
    out.number(entries.size());
    id(stream.lastId());
    if (type >= Code.STREAM_WITH_HISTORY) {
      id(entries.firstId());
      id(stream.maxDeletedId());
      out.number(stream.entriesAdded());
    }
    out.number(stream.groups().size());
    stream.groups().forEach(this::writeGroup);
    if (type >= Code.STREAM_WITH_RECEIPTS) {
      writeReceipts(stream.receipts());
    }
  }

  @Override
  public void array(int elements) {}

  @Override
  public void bulk(byte[] bytes, int offset, int length) {
    Row row = rows.get(rows.size() - 1);
    List<byte[]> strings = row.names.size() > row.values.size() ? row.values : row.names;
    strings.add(Arrays.copyOfRange(bytes, offset, offset + length));
  }

  private void writeNodes(EntryCursor cursor) {
    while (cursor.advance()) {
      if (cursor.startsBlock() && !rows.isEmpty()) {
        writeNode();
      }
      rows.add(new Row(cursor.id(), new ArrayList<>(), new ArrayList<>()));
      cursor.writeFieldsTo(this);
    }
    writeNode();
  }

  private void writeNode() {
    Row first = rows.get(0);
    ListpackBuilder node = new ListpackBuilder().add(rows.size()).add(0).add(first.names.size());
    first.names.forEach(node::add);
    node.add(0);
    for (Row row : rows) {
      int pairs = row.names.size();
      boolean sameNames = areEqual(row.names, first.names);
      node.add(sameNames ? StreamReader.SAME_NAMES : 0);
      node.add(row.id.millis() - first.id.millis()).add(row.id.sequence() - first.id.sequence());
      if (!sameNames) {
        node.add(pairs);
      }
      for (int pair = 0; pair < pairs; pair++) {
        if (!sameNames) {
          node.add(row.names.get(pair));
        }
        node.add(row.values.get(pair));
      }
      node.add(cellsOfEntry(pairs, sameNames));
    }
    out.number(StreamReader.ID_BYTES);
    fixedId(first.id);
    node.writeTo(out);
    rows.clear();
  }

  private static boolean areEqual(List<byte[]> names, List<byte[]> others) {
    boolean equal = names.size() == others.size();
    for (int i = 0; equal && i < names.size(); i++) {
      equal = Arrays.equals(names.get(i), others.get(i));
    }
    return equal;
  }

  private void writeGroup(ConsumerGroup group) {
    out.string(group.key());
    id(group.lastDeliveredId());
    out.number(group.entriesRead());
    writePending(
        group.pending(),
        entry ->
            out.littleEndian(entry.deliveredAtMillis(), Long.BYTES).number(entry.deliveries()));
    out.number(group.consumers().size());
    for (StreamConsumer consumer : group.consumers()) {
      out.string(consumer.key()).littleEndian(consumer.seenAtMillis(), Long.BYTES);
      if (type >= Code.STREAM_WITH_ACTIVE_TIMES) {
        out.littleEndian(consumer.activeAtMillis(), Long.BYTES);
      }
      writePending(consumer.pending(), entry -> {});
    }
    if (type >= Code.STREAM_WITH_RELEASES) {
      out.number(group.released());
      group.visitByIdleness(
          entry -> {
            if (entry.consumer() == null) {
              fixedId(entry.id());
            }
            return true;
          });
    }
  }

  private void writePending(PendingList pending, Consumer<PendingEntry> afterId) {
    out.number(pending.size());
    pending.visitFrom(
        StreamId.MIN,
        entry -> {
          fixedId(entry.id());
          afterId.accept(entry);
          return true;
        });
  }

  private void writeReceipts(Receipts receipts) {
    out.number(receipts.durationSeconds()).number(receipts.maxPerProducer());
    out.number(receipts.producers());
    receipts.forEachProducer(
        (producer, count) -> out.string(producer).number(count),
        (message, id) -> {
          out.string(message);
          id(id);
        });
    out.number(receipts.added()).number(receipts.duplicates());
  }

  private void id(StreamId id) {
    out.number(id.millis()).number(id.sequence());
  }

  private void fixedId(StreamId id) {
    out.bigEndian(id.millis(), Long.BYTES).bigEndian(id.sequence(), Long.BYTES);
  }
}
