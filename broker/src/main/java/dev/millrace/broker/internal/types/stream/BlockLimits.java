package dev.millrace.broker.internal.types.stream;

import dev.millrace.broker.internal.bytes.Longs;

/**
 * When a block of entries is full. Approximate trimming removes whole blocks, so users see where
 * they end. To end them where Redis does, bytes are counted as its listpack format would take them.
 *
 * @param entries {@code stream-node-max-entries}, where 0 is no limit
 * @param bytes {@code stream-node-max-bytes}, where 0 is no limit
 */
public record BlockLimits(long entries, long bytes) {
  /** Whatever the settings say, a block stays quick to copy. */
  public static final int MAX_BYTES = 1 << 20;

  /** A listpack's frame, a node's two counters and the end of its field names. */
  private static final int EMPTY_BLOCK_BYTES = 13;

  private static final long FLAG_BYTES = 2;

  boolean admits(EntryBlock block, byte[][] strings, int from) {
    long total = block.nominalBytes();
    for (int i = from; i < strings.length; i++) {
      total += strings[i].length;
    }
    return (entries == 0 || block.size() < entries)
        && (bytes == 0 || total < bytes)
        && total < MAX_BYTES;
  }

  /** What a block weighs before its first entry, whose field names it lists. */
  static long weighHeader(byte[][] strings, int from) {
    return EMPTY_BLOCK_BYTES + weighNames(strings, from);
  }

  static long weighEntry(
      StreamId base, StreamId id, byte[][] strings, int from, boolean sameNames) {
    int count = strings.length - from;
    long total = FLAG_BYTES + weigh(id.millis() - base.millis());
    total += weigh(id.sequence() - base.sequence());
    for (int i = from + 1; i < strings.length; i += 2) {
      total += weigh(strings[i]);
    }
    return total
        + (sameNames ? weigh(count / 2 + 3) : weigh(count + 4) + weighNames(strings, from));
  }

  private static long weighNames(byte[][] strings, int from) {
    long total = weigh((strings.length - from) / 2);
    for (int i = from; i < strings.length; i += 2) {
      total += weigh(strings[i]);
    }
    return total;
  }

  private static long weigh(byte[] string) {
    if (Longs.isValid(string)) {
      return weigh(Longs.parse(string));
    }
    long encoded = string.length + (string.length < 64 ? 1L : string.length < 4096 ? 2L : 5L);
    return encoded + (encoded < 128 ? 1 : 2);
  }

  private static int weigh(long number) {
    if (number >= 0 && number < 128) {
      return 2;
    }
    int bits = Long.SIZE + 1 - Long.numberOfLeadingZeros(number < 0 ? ~number : number);
    return bits <= 13 ? 3 : bits <= 32 ? 2 + (bits + 7) / 8 : 10;
  }
}
