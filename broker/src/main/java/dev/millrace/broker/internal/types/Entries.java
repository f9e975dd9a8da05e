package dev.millrace.broker.internal.types;

import dev.millrace.broker.internal.collection.ByteTable;
import dev.millrace.broker.internal.reply.BulkSink;
import dev.millrace.broker.internal.reply.ReplySink;
import java.util.function.BiConsumer;
import java.util.function.BiPredicate;
import java.util.random.RandomGenerator;
import org.jspecify.annotations.Nullable;

/** How a hash or a set stores its distinct names and their values. A set's values are empty. */
sealed interface Entries permits IntegerEntries, RunEntries, TableEntries {
  int size();

  long heapBytes();

  /** As {@link Value#copyableBytes}. */
  default long copyableBytes() {
    return heapBytes();
  }

  /** As {@link Value#fork}. */
  Entries fork();

  /** Returns this object if it can take the name, and otherwise a copy in a form that can. */
  Entries ableToHold(byte[] name, long seed);

  boolean contains(byte[] name);

  byte @Nullable [] get(byte[] name);

  /** Says whether the name is new. */
  boolean put(byte[] name, byte[] value);

  boolean remove(byte[] name);

  /** Any name, each with the same chance. There must be one. */
  byte[] randomName(RandomGenerator random);

  /** Visits names and values until the visitor returns false. */
  void forEachWhile(BiPredicate<byte[], byte[]> visitor);

  /** Writes the names, the values, or each name and then its value, with no header. */
  void writeTo(BulkSink reply, boolean names, boolean values);

  /** Writes a name's value, or a null. */
  default void writeValueTo(ReplySink reply, byte[] name) {
    reply.bulkOrNull(get(name));
  }

  default void forEach(BiConsumer<byte[], byte[]> visitor) {
    forEachWhile(
        (name, value) -> {
          visitor.accept(name, value);
          return true;
        });
  }

  /**
   * As {@link ByteTable#scan}. A compact form gives everything in one step, as Redis does.
   *
   * @param seed that of the table which these entries may grow into
   */
  default long scan(long cursor, long count, long seed, BiConsumer<byte[], byte[]> visitor) {
    forEach(visitor);
    return 0;
  }

  /** Adds everything to {@code target}, and returns it. */
  default Entries copyInto(Entries target) {
    forEach(target::put);
    return target;
  }
}
