package dev.millrace.broker.internal.types;

import dev.millrace.broker.internal.bytes.Bytes;
import dev.millrace.broker.internal.bytes.Heap;
import dev.millrace.broker.internal.collection.ByteTable;
import dev.millrace.broker.internal.collection.Keyed;
import dev.millrace.broker.internal.collection.PackedEntry;
import dev.millrace.broker.internal.reply.BulkSink;
import dev.millrace.broker.internal.reply.ReplySink;
import java.util.Arrays;
import java.util.function.BiConsumer;
import java.util.function.BiPredicate;
import java.util.random.RandomGenerator;
import org.jspecify.annotations.Nullable;

/** A large hash or set. Its entries never change, so forks share them. */
final class TableEntries implements Entries {
  private static final int OBJECT_BYTES = Heap.objectBytes(24);

  /** An entry too long to be {@link PackedEntry}. */
  private static final class Pair extends Keyed {
    final byte[] value;

    Pair(byte[] name, byte[] value) {
      super(name);
      this.value = value;
    }
  }

  private final ByteTable<Object> table;
  private long entryBytes;

  TableEntries(long seed) {
    table = new ByteTable<>(seed);
  }

  private TableEntries(TableEntries original) {
    table = original.table.fork();
    entryBytes = original.entryBytes;
  }

  @Override
  public int size() {
    return table.size();
  }

  @Override
  public long heapBytes() {
    return OBJECT_BYTES + table.heapBytes() + entryBytes;
  }

  @Override
  public long copyableBytes() {
    return OBJECT_BYTES + table.heapBytes();
  }

  @Override
  public Entries fork() {
    return new TableEntries(this);
  }

  @Override
  public Entries ableToHold(byte[] name, long seed) {
    return this;
  }

  @Override
  public boolean contains(byte[] name) {
    return table.get(name) != null;
  }

  @Override
  public byte @Nullable [] get(byte[] name) {
    Object entry = table.get(name);
    return entry == null ? null : valueOf(entry);
  }

  @Override
  public boolean put(byte[] name, byte[] value) {
    Object entry =
        PackedEntry.fits(name, value.length) ? PackedEntry.of(name, value) : new Pair(name, value);
    entryBytes += heapBytesOf(entry);
    return !forget(table.put(name, entry));
  }

  @Override
  public boolean remove(byte[] name) {
    return forget(table.remove(name));
  }

  @Override
  public byte[] randomName(RandomGenerator random) {
    return PackedEntry.keyOf(table.random(random));
  }

  @Override
  public void forEachWhile(BiPredicate<byte[], byte[]> visitor) {
    table.forEachWhile(entry -> visitor.test(PackedEntry.keyOf(entry), valueOf(entry)));
  }

  @Override
  public long scan(long cursor, long count, long seed, BiConsumer<byte[], byte[]> visitor) {
    return table.scan(
        cursor, count, entry -> visitor.accept(PackedEntry.keyOf(entry), valueOf(entry)));
  }

  @Override
  public void writeTo(BulkSink reply, boolean names, boolean values) {
    table.forEach(
        entry -> {
          if (names) {
            writeName(reply, entry);
          }
          if (values) {
            writeValue(reply, entry);
          }
        });
  }

  @Override
  public void writeValueTo(ReplySink reply, byte[] name) {
    Object entry = table.get(name);
    if (entry == null) {
      reply.nullBulk();
    } else {
      writeValue(reply, entry);
    }
  }

  /** Takes an entry that has left the table out of the total, and says whether there was one. */
  private boolean forget(@Nullable Object entry) {
    if (entry != null) {
      entryBytes -= heapBytesOf(entry);
    }
    return entry != null;
  }

  private static void writeName(BulkSink reply, Object entry) {
    if (entry instanceof byte[] packed) {
      reply.bulk(packed, PackedEntry.KEY_OFFSET, PackedEntry.keyLength(packed));
    } else {
      reply.bulk(((Pair) entry).key());
    }
  }

  private static void writeValue(BulkSink reply, Object entry) {
    if (entry instanceof byte[] packed) {
      reply.bulk(packed, PackedEntry.valueOffset(packed), PackedEntry.valueLength(packed));
    } else {
      reply.bulk(((Pair) entry).value);
    }
  }

  private static byte[] valueOf(Object entry) {
    if (!(entry instanceof byte[] packed)) {
      return ((Pair) entry).value;
    }
    int offset = PackedEntry.valueOffset(packed);
    return offset == packed.length
        ? Bytes.EMPTY
        : Arrays.copyOfRange(packed, offset, packed.length);
  }

  private static long heapBytesOf(Object entry) {
    return entry instanceof Pair pair
        ? OBJECT_BYTES + Bytes.heapBytes(pair.key().length) + Bytes.heapBytes(pair.value.length)
        : Bytes.heapBytes(((byte[]) entry).length);
  }
}
