package dev.millrace.broker.internal.collection;

import dev.millrace.broker.internal.block.BlockStore;
import dev.millrace.broker.internal.block.DamagedBlockException;
import java.util.List;

/** Moves the chunks of a list to disk, except for some at both ends. */
public final class ChunkSpiller {
  /** So many tiny cold runs side by side are joined, because a search reads each on its own. */
  private static final int JOINED_RUNS = 64;

  private static final int TINY_RUN_ELEMENTS = 8;
  private static final int TINY_RUN_BYTES = 512;

  private final ChunkRing chunks;
  private final BlockStore store;

  /** How many chunks stay in the heap at each end. */
  private int keptLeft;

  private int keptRight;

  private ChunkSpiller(ChunkRing chunks, BlockStore store) {
    this.chunks = chunks;
    this.store = store;
  }

  /** Leaves at most {@code keptBytes} in the heap, shared evenly if both ends can use them. */
  public static void spill(ChunkRing chunks, BlockStore store, long keptBytes) {
    ChunkSpiller spiller = new ChunkSpiller(chunks, store);
    spiller.spillBetweenEnds(spiller.keepEnds(keptBytes));
    if (keptBytes == 0) {
      spiller.joinTinyRuns(End.LEFT);
      spiller.joinTinyRuns(End.RIGHT);
    }
  }

  /** Chooses the chunks that stay, and returns the heap that they take. */
  private long keepEnds(long mostBytes) {
    long leftBytes = 0;
    long rightBytes = 0;
    while (keptLeft + keptRight < chunks.count()) {
      long roomBytes = mostBytes - leftBytes - rightBytes;
      boolean leftFits = fits(chunks.get(End.LEFT, keptLeft), roomBytes);
      boolean rightFits = fits(chunks.get(End.RIGHT, keptRight), roomBytes);
      if (leftFits && (leftBytes <= rightBytes || !rightFits)) {
        leftBytes += chunks.get(End.LEFT, keptLeft++).heapBytes();
      } else if (rightFits) {
        rightBytes += chunks.get(End.RIGHT, keptRight++).heapBytes();
      } else {
        break;
      }
    }
    return leftBytes + rightBytes;
  }

  private static boolean fits(Chunk chunk, long roomBytes) {
    return chunk instanceof StringRun && chunk.heapBytes() <= roomBytes;
  }

  /** What must go mostly borders the ends, so the cold middle is seldom walked. */
  private void spillBetweenEnds(long keptBytes) {
    spillStretch(End.RIGHT, keptRight, keptLeft);
    for (int distance = keptLeft; chunks.hotBytes() > keptBytes; distance++) {
      spillStretch(End.LEFT, distance, keptRight);
    }
  }

  /** Spills the hot chunks from a distance inwards, but not the last {@code spared}. */
  private void spillStretch(End end, int distance, int spared) {
    int count = 0;
    while (distance + count < chunks.count() - spared
        && chunks.get(end, distance + count) instanceof StringRun) {
      count++;
    }
    if (count > 0) {
      rewrite(end, distance, count);
    }
  }

  /** A list that keeps nothing in the heap gains a run at an end with each push. */
  private void joinTinyRuns(End end) {
    int count = 0;
    while (count < Math.min(JOINED_RUNS, chunks.count()) && isTiny(chunks.get(end, count))) {
      count++;
    }
    if (count == JOINED_RUNS) {
      try {
        rewrite(end, 0, count);
      } catch (DamagedBlockException ignored) {
        // The runs stay as they are, and a command that needs the damaged one reports it.
      }
    }
  }

  private static boolean isTiny(Chunk chunk) {
    return chunk instanceof ColdRun run
        && run.size() <= TINY_RUN_ELEMENTS
        && run.block.length() <= TINY_RUN_BYTES;
  }

  /** Writes chunks to new blocks, from a distance inwards. */
  private void rewrite(End end, int distance, int count) {
    int from = end == End.LEFT ? distance : chunks.count() - distance - count;
    ColdRun.Writer writer = new ColdRun.Writer(store);
    for (int place = from; place < from + count; place++) {
      Strings strings = chunks.get(End.LEFT, place).load();
      for (int i = 0; i < strings.size(); i++) {
        writer.accept(strings.get(i));
      }
    }
    List<ColdRun> written = writer.finish();
    chunks.replace(from, count, written);
  }
}
