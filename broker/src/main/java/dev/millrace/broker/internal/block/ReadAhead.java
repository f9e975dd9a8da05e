package dev.millrace.broker.internal.block;

import java.util.function.IntFunction;
import org.jspecify.annotations.Nullable;

/** How far to read ahead of a consumer that works through a value's parts in order. */
public final class ReadAhead {
  private static final int MIN_PARTS = 2;
  private static final int MAX_PARTS = 16;
  private static final int MAX_BYTES = MAX_PARTS * BlockStore.TYPICAL_BYTES;

  private ReadAhead() {}

  /**
   * Asks for about as many parts as the consumer has just used up. Reading further would push the
   * blocks of other consumers out of the cache.
   *
   * @param upcoming gives the block of the part at a distance, or null if that is in the heap
   */
  public static void after(int usedParts, int partsLeft, IntFunction<@Nullable Block> upcoming) {
    int parts = Math.min(partsLeft, Math.min(MAX_PARTS, MIN_PARTS + usedParts));
    long bytes = 0;
    for (int distance = 0; distance < parts && bytes < MAX_BYTES; distance++) {
      Block block = upcoming.apply(distance);
      if (block != null) {
        block.readAhead();
        bytes += block.length();
      }
    }
  }
}
