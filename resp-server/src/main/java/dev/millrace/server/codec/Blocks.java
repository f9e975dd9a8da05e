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

  private final Deque<byte[]> spare = new ArrayDeque<>();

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
