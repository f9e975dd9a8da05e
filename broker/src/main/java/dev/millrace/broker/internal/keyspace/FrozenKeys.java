package dev.millrace.broker.internal.keyspace;

import dev.millrace.broker.internal.collection.ByteTable;
import dev.millrace.broker.internal.collection.PackedEntry;
import dev.millrace.broker.internal.types.Value;
import java.util.List;

/** Every key as it was at one moment. One thread may read them while the engine goes on. */
public final class FrozenKeys implements AutoCloseable {
  /** Sees a key, and must not change its value. The deadline may be {@link Database#NO_EXPIRY}. */
  @FunctionalInterface
  public interface Visitor {
    void visit(byte[] key, Value value, long expiresAtMillis);
  }

  final List<ByteTable<Object>> tables;
  final ColdData cold;
  private final Runnable release;
  private boolean closed;

  FrozenKeys(List<ByteTable<Object>> tables, ColdData cold, Runnable release) {
    this.cold = cold;
    this.tables = tables;
    this.release = release;
  }

  public int size(int database) {
    return database < tables.size() ? tables.get(database).size() : 0;
  }

  public void forEach(int database, Visitor visitor) {
    tables
        .get(database)
        .forEach(
            stored ->
                visitor.visit(
                    PackedEntry.keyOf(stored),
                    ColdValue.load(StoredValues.valueOf(stored, cold)),
                    StoredValues.deadlineOf(stored)));
  }

  /** Lets the engine stop preserving them. */
  @Override
  public void close() {
    if (!closed) {
      closed = true;
      release.run();
    }
  }
}
