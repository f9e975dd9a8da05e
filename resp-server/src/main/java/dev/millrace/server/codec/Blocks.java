package dev.millrace.server.codec;

import java.util.ArrayDeque;
import java.util.Deque;

/**
 * The arrays in which large input waits to be parsed, used again and again. New ones would mostly
 * be alive at a collection, and copying them took longer than all else. One thread may call.
 */
public final class Blocks {
  static final int BYTES = 32 * 1024;
  private static final int MAX_SPARE = 64;

  /** For the arrays that connections keep for their next small input, all together. */
  private static final int MAX_KEPT_BYTES = 1 << 20;

  private final Deque<byte[]> spare = new ArrayDeque<>();
  private int keptBytes;

  /** Counts more or fewer bytes as kept by a connection, unless there is no room for them. */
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
