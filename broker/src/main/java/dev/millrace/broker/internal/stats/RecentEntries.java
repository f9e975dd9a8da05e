package dev.millrace.broker.internal.stats;

import dev.millrace.broker.internal.config.Settings;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.function.ToLongFunction;
import java.util.stream.Stream;

/**
 * The latest entries of a log that is kept in memory. However long its settings let it be, it takes
 * only a small part of the heap. Only the engine's holder may call.
 */
public final class RecentEntries<E> {
  private static final int HEAP_FRACTION = 128;

  private final Settings settings;
  private final ToLongFunction<E> heapBytes;
  private final Deque<E> entries = new ArrayDeque<>();
  private long totalBytes;

  public RecentEntries(Settings settings, ToLongFunction<E> heapBytes) {
    this.settings = settings;
    this.heapBytes = heapBytes;
  }

  public int size() {
    return entries.size();
  }

  public Stream<E> newestFirst() {
    return entries.stream();
  }

  /** Adds an entry, and drops the oldest until the rest fit. */
  public void add(E entry, long maxEntries) {
    long maxBytes = settings.heap().heapBytes() / HEAP_FRACTION;
    if (heapBytes.applyAsLong(entry) <= maxBytes) {
      entries.addFirst(entry);
      totalBytes += heapBytes.applyAsLong(entry);
    }
    while (entries.size() > maxEntries || totalBytes > maxBytes) {
      totalBytes -= heapBytes.applyAsLong(entries.removeLast());
    }
  }

  public void remove(E entry) {
    totalBytes -= entries.remove(entry) ? heapBytes.applyAsLong(entry) : 0;
  }

  public void clear() {
    entries.clear();
    totalBytes = 0;
  }
}
