package dev.millrace.broker.internal.rdb;

import dev.millrace.broker.internal.config.Directives;
import dev.millrace.broker.internal.types.stream.BlockLimits;
import dev.millrace.broker.internal.types.stream.ConsumerGroup;
import dev.millrace.broker.internal.types.stream.EntryLog;
import dev.millrace.broker.internal.types.stream.GroupEditor;
import dev.millrace.broker.internal.types.stream.Receipts;
import dev.millrace.broker.internal.types.stream.StreamConsumer;
import dev.millrace.broker.internal.types.stream.StreamId;
import dev.millrace.broker.internal.types.stream.StreamValue;
import java.util.Arrays;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** Reads a stream. Each of its types adds parts to the one before. */
final class StreamReader {
  static final int DELETED = 1;
  static final int SAME_NAMES = 2;
  static final int ID_BYTES = 2 * Long.BYTES;

  /** A block for each node, so that approximate trimming cuts where it would have. */
  private static final BlockLimits NEW_BLOCK = new BlockLimits(1, 0);

  private static final BlockLimits SAME_BLOCK = new BlockLimits(0, 0);

  private final RdbInput in;
  private final int type;
  private final StreamValue stream;

  private static final class Delivery {
    final long atMillis;
    final long count;
    @Nullable StreamConsumer consumer;

    Delivery(long atMillis, long count) {
      this.atMillis = atMillis;
      this.count = count;
    }
  }

  StreamReader(RdbInput in, int type, StreamValue stream) {
    this.in = in;
    this.type = type;
    this.stream = stream;
  }

  StreamValue read() {
    for (long left = in.count(); left > 0; left--) {
      byte[] base = in.string();
      check(base.length == ID_BYTES, "node");
      readNode(fixedId(new RdbInput(base, ID_BYTES)), Cells.ofListpack(in));
    }
    readHistory();
    for (long left = in.count(); left > 0; left--) {
      readGroup(in.string());
    }
    if (type >= Code.STREAM_WITH_RECEIPTS) {
      readReceipts(stream.receipts());
    }
    return stream;
  }

  private void readNode(StreamId base, Cells cells) {
    long liveLeft = cells.nextLong();
    cells.nextLong(); // how many entries are deleted
    byte[][] names = new byte[cells.nextCount()][];
    Arrays.setAll(names, unused -> cells.next());
    check(cells.nextLong() == 0, "node");
    BlockLimits limits = NEW_BLOCK;
    while (cells.hasNext()) {
      long flags = cells.nextLong();
      StreamId id =
          new StreamId(base.millis() + cells.nextLong(), base.sequence() + cells.nextLong());
      byte[][] strings = readStrings(cells, (flags & SAME_NAMES) != 0 ? names : null);
      if ((flags & DELETED) == 0) {
        check(strings.length > 0 && stream.lastId().isBefore(id), "entry");
        stream.append(id, strings, 0, limits);
        limits = SAME_BLOCK;
        liveLeft--;
      }
    }
    check(liveLeft == 0, "node");
  }

  private byte[][] readStrings(Cells cells, byte @Nullable [][] names) {
    int pairs = names == null ? cells.nextCount() : names.length;
    byte[][] strings = new byte[2 * pairs][];
    for (int pair = 0; pair < pairs; pair++) {
      strings[2 * pair] = names == null ? cells.next() : names[pair];
      strings[2 * pair + 1] = cells.next();
      in.repeat(strings[2 * pair].length);
    }
    check(cells.nextLong() == StreamWriter.cellsOfEntry(pairs, names != null), "entry");
    return strings;
  }

  private void readHistory() {
    long length = in.number();
    StreamId lastId = id();
    StreamId maxDeletedId = StreamId.MIN;
    long added = length;
    if (type >= Code.STREAM_WITH_HISTORY) {
      id(); // of the first entry
      maxDeletedId = id();
      added = in.number();
    }
    check(length == stream.entries().size() && added >= length, "length");
    check(!lastId.isBefore(stream.lastId()), "last id");
    stream.setHistory(lastId, added, maxDeletedId);
  }

  private void readGroup(byte[] name) {
    check(stream.group(name) == null, "group");
    GroupEditor editor = stream.createGroup(name);
    StreamId position = id();
    long entriesRead = type >= Code.STREAM_WITH_HISTORY ? in.number() : entriesUpTo(position);
    check(entriesRead >= ConsumerGroup.UNKNOWN, "group");
    editor.moveTo(position, entriesRead);
    Map<StreamId, Delivery> pending = new TreeMap<>();
    for (long left = in.count(); left > 0; left--) {
      StreamId id = fixedId(in);
      Delivery delivery = new Delivery(in.signed(Long.BYTES), in.number());
      check(delivery.count >= 0 && pending.put(id, delivery) == null, "pending entry");
      in.repeat(name.length);
    }
    for (long left = in.count(); left > 0; left--) {
      readConsumer(editor, in.string(), pending);
      in.repeat(name.length);
    }
    for (long left = type >= Code.STREAM_WITH_RELEASES ? in.count() : 0; left > 0; left--) {
      StreamId id = fixedId(in);
      Delivery delivery = unowned(pending.remove(id));
      editor.assign(id, null, delivery.atMillis, delivery.count);
    }
    pending.forEach(
        (id, delivery) -> {
          check(delivery.consumer != null, "pending entry");
          editor.assign(id, delivery.consumer, delivery.atMillis, delivery.count);
        });
  }

  /** Redis 6 does not count what a group has read. Only the ends of the stream tell. */
  private long entriesUpTo(StreamId id) {
    EntryLog entries = stream.entries();
    if (entries.size() == 0 || id.isBefore(entries.firstId())) {
      return 0;
    }
    if (id.equals(stream.lastId())) {
      return entries.size();
    }
    return id.equals(entries.firstId()) ? 1 : ConsumerGroup.UNKNOWN;
  }

  private void readConsumer(GroupEditor editor, byte[] name, Map<StreamId, Delivery> pending) {
    check(editor.group().consumer(name) == null, "consumer");
    long seenAtMillis = in.signed(Long.BYTES);
    editor.putConsumer(
        name,
        seenAtMillis,
        type >= Code.STREAM_WITH_ACTIVE_TIMES ? in.signed(Long.BYTES) : seenAtMillis);
    StreamConsumer consumer = editor.see(name, seenAtMillis);
    for (long left = in.count(); left > 0; left--) {
      unowned(pending.get(fixedId(in))).consumer = consumer;
      in.repeat(name.length);
    }
  }

  private static Delivery unowned(@Nullable Delivery delivery) {
    check(delivery != null && delivery.consumer == null, "pending entry");
    return Objects.requireNonNull(delivery);
  }

  private void readReceipts(Receipts receipts) {
    receipts.configure(
        limit(Directives.MAX_STREAM_IDMP_DURATION), limit(Directives.MAX_STREAM_IDMP_MAXSIZE));
    for (long producersLeft = in.count(); producersLeft > 0; producersLeft--) {
      byte[] producer = in.string();
      for (long left = in.count(); left > 0; left--) {
        byte[] message = in.string();
        check(receipts.find(producer, message) == null, "idempotent id");
        receipts.add(producer, message, id());
        in.repeat(producer.length);
      }
    }
    receipts.setCounts(in.number(), in.number());
  }

  private int limit(int max) {
    long value = in.number();
    check(value >= 1 && value <= max, "limit on idempotent ids");
    return (int) value;
  }

  private StreamId id() {
    return new StreamId(in.number(), in.number());
  }

  private static StreamId fixedId(RdbInput from) {
    return new StreamId(from.bigEndian(Long.BYTES), from.bigEndian(Long.BYTES));
  }

  private static void check(boolean condition, String part) {
    if (!condition) {
      throw new RdbException("a stream's " + part + " is damaged");
    }
  }
}
