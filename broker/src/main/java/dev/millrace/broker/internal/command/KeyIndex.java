package dev.millrace.broker.internal.command;

import dev.millrace.broker.internal.collection.ByteTable;
import dev.millrace.broker.internal.collection.Keyed;
import dev.millrace.broker.internal.keyspace.Keyspace;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.random.RandomGenerator;
import org.jspecify.annotations.Nullable;

/** Interest in keys by database number, which costs writers nothing while there is none. */
final class KeyIndex<E extends Keyed> {
  private final List<ByteTable<E>> tables = new ArrayList<>();
  private int size;

  KeyIndex(RandomGenerator seeds) {
    for (int database = 0; database < Keyspace.DATABASE_COUNT; database++) {
      tables.add(new ByteTable<>(seeds.nextLong()));
    }
  }

  @Nullable E get(int database, byte[] key) {
    return size == 0 ? null : tables.get(database).get(key);
  }

  /** Adds an entry for a key that has none. */
  void add(int database, E entry) {
    tables.get(database).put(entry.key(), entry);
    size++;
  }

  void remove(int database, E entry) {
    tables.get(database).remove(entry.key());
    size--;
  }

  void forEach(int database, Predicate<byte[]> filter, Consumer<E> action) {
    tables
        .get(database)
        .forEach(
            entry -> {
              if (filter.test(entry.key())) {
                action.accept(entry);
              }
            });
  }

  int size() {
    return size;
  }
}
