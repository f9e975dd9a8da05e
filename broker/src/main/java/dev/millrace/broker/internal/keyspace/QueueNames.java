package dev.millrace.broker.internal.keyspace;

import dev.millrace.broker.internal.bytes.Bytes;
import dev.millrace.broker.internal.types.HashValue;
import java.util.Arrays;
import java.util.Collection;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.function.Consumer;

/** The keys of a database that stand for job queues, in order, so that none must be scanned for. */
final class QueueNames {
  // BullMQ gives each of its queues a hash with this ending and this field.
  private static final byte[] META = Bytes.of(":meta");
  private static final byte[] META_FIELD = Bytes.of("opts.maxLenEvents");

  private final NavigableMap<byte[], Entry> own = new TreeMap<>(Arrays::compareUnsigned);
  private final NavigableMap<byte[], Entry> bullMq = new TreeMap<>(Arrays::compareUnsigned);

  Collection<Entry> from(byte[] first, boolean ofBullMq) {
    return (ofBullMq ? bullMq : own).tailMap(first, true).values();
  }

  void forEachOwn(Consumer<Entry> visitor) {
    own.values().forEach(visitor);
  }

  void add(Entry entry) {
    list(own, entry, entry.value.type().name().equals("queue"));
  }

  /** Follows an entry that is new or has changed. */
  void review(Entry entry) {
    if (entry.value instanceof HashValue hash) {
      list(bullMq, entry, endsWithMeta(entry.key()) && hash.contains(META_FIELD));
    }
  }

  void remove(Entry entry) {
    list(entry.value instanceof HashValue ? bullMq : own, entry, false);
  }

  private static void list(NavigableMap<byte[], Entry> names, Entry entry, boolean listed) {
    if (entry.listedAsQueue != listed) {
      entry.listedAsQueue = listed;
      if (listed) {
        names.put(entry.key(), entry);
      } else {
        names.remove(entry.key());
      }
    }
  }

  private static boolean endsWithMeta(byte[] key) {
    int start = key.length - META.length;
    return start >= 0 && Arrays.equals(key, start, key.length, META, 0, META.length);
  }
}
