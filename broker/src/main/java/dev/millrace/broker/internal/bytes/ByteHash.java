package dev.millrace.broker.internal.bytes;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteOrder;

/**
 * A seeded multiply-and-fold hash. Both factors of every product depend on the seed, so nobody who
 * lacks it can zero one or choose keys that collide.
 */
public final class ByteHash {
  private static final VarHandle INTS =
      MethodHandles.byteArrayViewVarHandle(int[].class, ByteOrder.LITTLE_ENDIAN);
  private static final long GOLDEN_RATIO = 0x9E3779B97F4A7C15L;

  private ByteHash() {}

  public static int of(long seed, byte[] bytes, int offset, int length) {
    long secret = (seed + GOLDEN_RATIO) * GOLDEN_RATIO;
    long state = Long.rotateLeft(secret, 29) ^ seed;
    int end = offset + length;
    long first = 0;
    long second = 0;
    if (length >= 8) {
      int position = offset;
      for (; end - position > 16; position += 16) {
        state = fold(longAt(bytes, position) ^ secret, longAt(bytes, position + 8) ^ state);
      }
      first = longAt(bytes, Math.min(position, end - 8));
      second = longAt(bytes, end - 8);
    } else if (length >= 4) {
      first = (int) INTS.get(bytes, offset);
      second = (int) INTS.get(bytes, end - 4);
    } else if (length > 0) {
      first = (bytes[offset] & 0xFF) | (bytes[offset + length / 2] & 0xFF) << 8;
      second = bytes[end - 1];
    }
    return (int) (fold(fold(first ^ secret, second ^ state) + length, GOLDEN_RATIO) >>> 32);
  }

  private static long longAt(byte[] bytes, int offset) {
    return (long) Bytes.LONGS.get(bytes, offset);
  }

  private static long fold(long left, long right) {
    return (left * right) ^ Math.multiplyHigh(left, right);
  }
}
