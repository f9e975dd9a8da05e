package dev.millrace.broker.internal.collection;

import dev.millrace.broker.internal.effect.EffectSink;
import dev.millrace.broker.internal.timer.TimerQueue;
import java.util.Arrays;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Entries that can be found by key, and that are also ordered by their deadlines. */
public final class DeadlineIndex<E extends DeadlineEntry> {
  /** The code of the effect that stores one of these entries. */
  public final int operation;

  private final ByteTable<E> byKey;
  private final RankedTree<E> byTime;
  private long entryBytes;

  public DeadlineIndex(int operation, long seed) {
    this.operation = operation;
    byKey = new ByteTable<>(seed + operation);
    byTime = new RankedTree<>((first, second) -> Arrays.compareUnsigned(first.key(), second.key()));
  }

  /** Forks the original. */
  public DeadlineIndex(DeadlineIndex<E> original) {
    operation = original.operation;
    byKey = original.byKey.fork();
    byTime = original.byTime.fork();
    entryBytes = original.entryBytes;
  }

  public int size() {
    return byKey.size();
  }

  public @Nullable E get(byte[] key) {
    return byKey.get(key);
  }

  public E at(int rank) {
    return byTime.get(rank);
  }

  /** See {@link ByteTable#scan}. */
  public long scan(long cursor, int count, Consumer<E> visitor) {
    return byKey.scan(cursor, count, visitor);
  }

  public long dueAtMillis() {
    return byTime.isEmpty() ? TimerQueue.NEVER : byTime.firstOrder();
  }

  public long heapBytes() {
    return entryBytes + byKey.heapBytes();
  }

  public long copyableBytes() {
    return byKey.heapBytes() + byTime.heapBytes();
  }

  /** What removing every entry would free. */
  public long entryBytes() {
    return entryBytes;
  }

  public void put(E entry) {
    discount(byKey.put(entry.key(), entry));
    byTime.add(entry.dueAtMillis, entry);
    entryBytes += entry.heapBytes();
  }

  public void remove(byte[] key) {
    discount(byKey.remove(key));
  }

  /** Writes the effects that rebuild the index. */
  public void describe(EffectSink out) {
    byKey.forEach(entry -> entry.write(out.begin(operation)));
  }

  private void discount(@Nullable E entry) {
    if (entry != null) {
      byTime.removePresent(entry.dueAtMillis, entry);
      entryBytes -= entry.heapBytes();
    }
  }
}
