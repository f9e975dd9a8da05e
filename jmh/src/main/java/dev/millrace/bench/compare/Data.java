package dev.millrace.bench.compare;

import java.util.HexFormat;
import java.util.SplittableRandom;

/** Keys of 16 bytes, and values of 64 that do not compress to nothing. */
final class Data {
  private Data() {}

  static String key(int number) {
    return "key:" + (100_000_000_000L + number);
  }

  static String value(int number) {
    byte[] bytes = new byte[32];
    new SplittableRandom(number).nextBytes(bytes);
    return HexFormat.of().formatHex(bytes);
  }
}
