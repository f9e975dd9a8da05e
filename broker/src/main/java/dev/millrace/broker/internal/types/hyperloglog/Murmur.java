package dev.millrace.broker.internal.types.hyperloglog;

import static dev.millrace.broker.internal.bytes.Bytes.LONGS;

/** MurmurHash64A with Redis's seed, which decides the register that an element goes to. */
final class Murmur {
  private static final long SEED = 0xadc83b19L;
  private static final long FACTOR = 0xc6a4a7935bd1e995L;
  private static final int SHIFT = 47;

  private Murmur() {}

  static long hash(byte[] bytes) {
    long hash = SEED ^ (bytes.length * FACTOR);
    int wordsEnd = bytes.length & -Long.BYTES;
    for (int at = 0; at < wordsEnd; at += Long.BYTES) {
      hash = (hash ^ (stir((long) LONGS.get(bytes, at) * FACTOR) * FACTOR)) * FACTOR;
    }
    for (int at = wordsEnd; at < bytes.length; at++) {
      hash ^= (bytes[at] & 0xFFL) << ((at - wordsEnd) * Byte.SIZE);
    }
    return stir(stir(wordsEnd < bytes.length ? hash * FACTOR : hash) * FACTOR);
  }

  private static long stir(long bits) {
    return bits ^ (bits >>> SHIFT);
  }
}
