package dev.millrace.broker.internal.jobs;

import dev.millrace.broker.internal.collection.ByteTable;
import dev.millrace.broker.internal.collection.RankedTree;
import dev.millrace.broker.internal.effect.EffectSink;
import dev.millrace.broker.internal.timer.TimerQueue;
import java.util.Arrays;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Entries by key, and in the order of their times. */
final class Agenda<E extends Dated> {
  /** The effect that stores an entry. */
  final int operation;

  private final ByteTable<E> byKey;
  private final RankedTree<E> byTime;
  private long entryBytes;

  Agenda(int operation, long seed) {
    this.operation = operation;
    byKey = new ByteTable<>(seed + operation);
    byTime = new RankedTree<>((first, second) -> Arrays.compareUnsigned(first.key(), second.key()));
  }

  /** Forks the original. */
  Agenda(Agenda<E> original) {
    operation = original.operation;
    byKey = original.byKey.fork();
    byTime = original.byTime.fork();
    entryBytes = original.entryBytes;
  }

  int size() {
    return byKey.size();
  }

  @Nullable E get(byte[] key) {
    return byKey.get(key);
  }

  E at(int rank) {
    return byTime.get(rank);
  }

  /** See {@link ByteTable#scan}. */
  long scan(long cursor, int count, Consumer<E> visitor) {
    return byKey.scan(cursor, count, visitor);
  }

  long dueAtMillis() {
    return byTime.isEmpty() ? TimerQueue.NEVER : byTime.firstOrder();
  }

  long heapBytes() {
    return entryBytes + byKey.heapBytes();
  }

  long copyableBytes() {
    return byKey.heapBytes() + byTime.heapBytes();
  }

  /** What removing every entry would free. */
  long entryBytes() {
    return entryBytes;
  }

  void put(E entry) {
    discount(byKey.put(entry.key(), entry));
    byTime.add(entry.dueAtMillis, entry);
    entryBytes += entry.heapBytes();
  }

  void remove(byte[] key) {
    discount(byKey.remove(key));
  }

  void describe(EffectSink out) {
    byKey.forEach(entry -> entry.write(out.begin(operation)));
  }

  private void discount(@Nullable E entry) {
    if (entry != null) {
      JobStore.remove(byTime, entry.dueAtMillis, entry);
      entryBytes -= entry.heapBytes();
    }
  }
}
