package dev.millrace.broker.internal.collection;

import static java.util.Objects.requireNonNull;

import java.util.BitSet;
import java.util.HashMap;
import java.util.Map;

/** Removes the matches of one element from a list's chunks, beginning at one end. */
public final class ChunkRemover {
  private final ChunkRing chunks;
  private final byte[] element;
  private final End end;
  private int visitedChunks;

  public ChunkRemover(ChunkRing chunks, byte[] element, End end) {
    this.chunks = chunks;
    this.element = element;
    this.end = end;
  }

  /** Removes up to {@code limit} matches, and says how many. */
  public int remove(long limit) {
    Map<Integer, Chunk> rewritten = chunks.hasColdChunks() ? rewriteCold(limit) : Map.of();
    int removed = 0;
    for (; visitedChunks < chunks.count() && removed < limit; visitedChunks++) {
      Chunk chunk = chunks.get(end, visitedChunks);
      if (chunk instanceof StringRun run) {
        removed += removeFrom(run, visitedChunks, limit - removed);
      } else if (rewritten.containsKey(visitedChunks)) {
        Chunk rest = requireNonNull(rewritten.get(visitedChunks));
        removed += chunk.size() - rest.size();
        chunks.set(end, visitedChunks, rest);
      }
    }
    if (removed > 0) {
      compact(Math.min(visitedChunks + 1, chunks.count()));
    }
    return removed;
  }

  public int visitedChunks() {
    return visitedChunks;
  }

  /**
   * What will replace the cold chunks with matches, by their distance. The list stays as it is, so
   * a damaged block fails the whole removal. Each goes straight back to disk, to bound the heap.
   */
  private Map<Integer, Chunk> rewriteCold(long limit) {
    Map<Integer, Chunk> rewritten = new HashMap<>();
    long found = 0;
    for (int distance = 0; distance < chunks.count() && found < limit; distance++) {
      Chunk chunk = chunks.get(end, distance);
      Strings strings = chunk.load();
      int index = firstMatchIn(strings);
      if (index < 0) {
        continue;
      }
      BitSet kept = new BitSet();
      kept.set(0, strings.size());
      while (index >= 0) {
        kept.clear(index);
        index = ++found < limit ? strings.indexOf(element, index + end.step(), end.step()) : -1;
      }
      if (chunk instanceof ColdRun cold) {
        rewritten.put(distance, cold.keeping(strings, kept));
      }
    }
    return rewritten;
  }

  private int firstMatchIn(Strings strings) {
    return strings.indexOf(element, end.indexAt(0, strings.size()), end.step());
  }

  private int removeFrom(StringRun shared, int distance, long limit) {
    int index = firstMatchIn(shared);
    if (index < 0) {
      return 0;
    }
    StringRun chunk = chunks.open(end, distance);
    int removed = 0;
    while (index >= 0) {
      chunk.remove(index, 1);
      int next = end == End.LEFT ? index : index - 1;
      index = ++removed < limit ? chunk.indexOf(element, next, end.step()) : -1;
    }
    chunks.close(chunk);
    return removed;
  }

  /** Among the outermost {@code count} chunks, drops the empty and joins the sparse. */
  private void compact(int count) {
    int kept = count;
    for (int distance = count - 1; distance >= 0; distance--) {
      Chunk chunk = chunks.get(end, distance);
      if (chunk.size() == 0) {
        continue;
      }
      if (kept < count
          && chunk instanceof StringRun outer
          && areSparse(outer, chunks.get(end, kept))) {
        StringRun inner = chunks.open(end, kept);
        for (int i = outer.size() - 1; i >= 0; i--) {
          inner.add(end, outer.get(end.indexAt(i, outer.size())));
        }
        chunks.close(inner);
      } else {
        chunks.swap(end, --kept, distance);
      }
    }
    for (; kept > 0; kept--) {
      chunks.dropOutermost(end);
    }
  }

  private static boolean areSparse(StringRun first, Chunk other) {
    return other instanceof StringRun second
        && first.size() + second.size() <= ChunkRing.GROWING_ELEMENTS / 2
        && first.packedBytes() + second.packedBytes() <= ChunkRing.GROWING_BYTES / 2
        && first.heapBytes() + second.heapBytes() <= ChunkRing.FULL_HEAP_BYTES;
  }
}
