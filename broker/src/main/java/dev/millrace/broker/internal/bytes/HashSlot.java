package dev.millrace.broker.internal.bytes;

/** Which of a cluster's slots a key belongs to. */
public final class HashSlot {
  public static final int COUNT = 16_384;
  private static final int POLYNOMIAL = 0x1021;

  private HashSlot() {}

  /** Only a key's tag counts, if it has one: the text in its first braces, unless that is empty. */
  public static int of(byte[] key) {
    int open = indexOf(key, '{', 0);
    int close = indexOf(key, '}', open + 1);
    return isTag(key, open, close) ? slot(key, open + 1, close) : slot(key, 0, key.length);
  }

  /** Whether every key that a glob can match is in this slot. */
  public static boolean holdsEveryMatch(int slot, byte[] glob) {
    int open = indexOf(glob, '{', 0);
    int close = indexOf(glob, '}', open + 1);
    int decisiveEnd = isTag(glob, open, close) ? close : glob.length;
    return "*?[\\".chars().allMatch(special -> indexOf(glob, special, 0) >= decisiveEnd)
        && of(glob) == slot;
  }

  private static boolean isTag(byte[] key, int open, int close) {
    return close < key.length && close > open + 1;
  }

  /** The length if there is none. */
  private static int indexOf(byte[] key, int letter, int from) {
    for (int i = from; i < key.length; i++) {
      if (key[i] == letter) {
        return i;
      }
    }
    return key.length;
  }

  /** CRC-16/XMODEM, cut to the number of slots. */
  private static int slot(byte[] key, int from, int to) {
    int crc = 0;
    for (int i = from; i < to; i++) {
      crc ^= key[i] << Byte.SIZE;
      for (int bit = 0; bit < Byte.SIZE; bit++) {
        crc = (crc << 1) ^ ((crc & 0x8000) == 0 ? 0 : POLYNOMIAL);
      }
    }
    return crc & (COUNT - 1);
  }
}
