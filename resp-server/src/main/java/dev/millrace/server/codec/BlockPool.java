package dev.millrace.server.codec;

import java.util.ArrayDeque;
import java.util.Deque;

/**
 * Reuses the arrays, called <i>blocks</i>, in which large input waits to be parsed. New arrays
 * would mostly be alive at the next garbage collection, which would spend a long time copying them.
 * One thread may call.
 */
public final class BlockPool {
  static final int BYTES = 32 * 1024;
  private static final int MAX_SPARE = 64;

  /** The limit on the sum of the arrays that connections keep for their next small input. */
  private static final int MAX_KEPT_BYTES = 1 << 20;

  private final Deque<byte[]> spare = new ArrayDeque<>();
  private int keptBytes;

  /**
   * Adds to or subtracts from the kept bytes. Returns false, and changes nothing, if that would
   * pass the limit.
   */
  boolean keep(int change) {
    boolean fits = keptBytes + change <= MAX_KEPT_BYTES;
    keptBytes += fits ? change : 0;
    return fits;
  }

  byte[] take() {
    return spare.isEmpty() ? new byte[BYTES] : spare.pop();
  }

  /** Nobody may refer to the block any more. */
  void giveBack(byte[] block) {
    if (spare.size() < MAX_SPARE) {
      spare.push(block);
    }
  }
}
