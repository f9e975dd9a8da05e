package dev.millrace.broker.internal.keyspace;

import dev.millrace.broker.internal.collection.ByteTable;
import dev.millrace.broker.internal.collection.Keyed;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.random.RandomGenerator;
import org.jspecify.annotations.Nullable;

/**
 * Entries that are kept beside keys, such as their watchers. While it is empty, a lookup is free.
 */
public final class KeyIndex<E extends Keyed> {
  private final List<ByteTable<E>> tables = new ArrayList<>();
  private int size;

  public KeyIndex(RandomGenerator seeds) {
    for (int database = 0; database < Keyspace.DATABASE_COUNT; database++) {
      tables.add(new ByteTable<>(seeds.nextLong()));
    }
  }

  public @Nullable E get(int database, byte[] key) {
    return size == 0 ? null : tables.get(database).get(key);
  }

  /** Adds an entry for a key that has none. */
  public void add(int database, E entry) {
    tables.get(database).put(entry.key(), entry);
    size++;
  }

  public void remove(int database, E entry) {
    tables.get(database).remove(entry.key());
    size--;
  }

  public void forEach(int database, Predicate<byte[]> filter, Consumer<E> action) {
    tables
        .get(database)
        .forEach(
            entry -> {
              if (filter.test(entry.key())) {
                action.accept(entry);
              }
            });
  }

  public int size() {
    return size;
  }
}
