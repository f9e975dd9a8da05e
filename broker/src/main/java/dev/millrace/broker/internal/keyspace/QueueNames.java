package dev.millrace.broker.internal.keyspace;

import dev.millrace.broker.internal.types.HashValue;
import java.util.Arrays;
import java.util.Collection;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.function.BiPredicate;
import java.util.function.Consumer;

/**
 * The keys of a database that stand for job queues, in order, so that listing them needs no scan. A
 * foreign queue is one that a client library builds from Redis's types, and a hash stands for it.
 */
final class QueueNames {
  private final NavigableMap<byte[], Entry> own = new TreeMap<>(Arrays::compareUnsigned);
  private final NavigableMap<byte[], Entry> foreign = new TreeMap<>(Arrays::compareUnsigned);

  Collection<Entry> from(byte[] first, boolean ofForeign) {
    return (ofForeign ? foreign : own).tailMap(first, true).values();
  }

  void forEachOwn(Consumer<Entry> visitor) {
    own.values().forEach(visitor);
  }

  void add(Entry entry) {
    list(own, entry, entry.value.type().name().equals("queue"));
  }

  /** Follows an entry that is new or has changed. */
  void review(Entry entry, BiPredicate<byte[], HashValue> isForeignQueue) {
    if (entry.value instanceof HashValue hash) {
      list(foreign, entry, isForeignQueue.test(entry.key(), hash));
    }
  }

  void remove(Entry entry) {
    list(entry.value instanceof HashValue ? foreign : own, entry, false);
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
}
