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
  private final RandomGenerator seeds;
  private int size;

  public KeyIndex(RandomGenerator seeds) {
    this.seeds = seeds;
    growTo(Keyspace.FIRST_DATABASES);
  }

  public @Nullable E get(int database, byte[] key) {
    return size == 0 ? null : table(database).get(key);
  }

  /** Adds an entry for a key that has none. */
  public void add(int database, E entry) {
    table(database).put(entry.key(), entry);
    size++;
  }

  public void remove(int database, E entry) {
    table(database).remove(entry.key());
    size--;
  }

  public void forEach(int database, Predicate<byte[]> filter, Consumer<E> action) {
    table(database)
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

  private ByteTable<E> table(int database) {
    growTo(database + 1);
    return tables.get(database);
  }

  private void growTo(int databases) {
    while (tables.size() < databases) {
      tables.add(new ByteTable<>(seeds.nextLong()));
    }
  }
}
