package dev.millrace.broker.internal.handler.bitmap;

import static dev.millrace.broker.internal.bytes.Bytes.LONGS;

import dev.millrace.broker.internal.reply.ErrorReply;
import dev.millrace.broker.internal.types.StringValue;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.LongBuffer;
import java.util.Arrays;
import java.util.List;

/** What {@code BITOP} can do. A short source counts as padded with zeros. */
enum BitOperator {
  AND,
  OR,
  XOR,
  NOT,
  /** In the first source and in no other. */
  DIFF,
  /** In another source and not in the first. */
  DIFF1,
  /** In the first source and in another. */
  ANDOR,
  /** In exactly one source. */
  ONE;

  private static final int BLOCK_BYTES = 2048;

  /**
   * Shorter strings are padded to this length, because the JIT compiles a loop badly, and for good,
   * if its first runs are short.
   */
  private static final int MIN_LOOP_BYTES = 512;

  void checkSourceCount(int sources) {
    if (this == NOT && sources != 1) {
      throw new ErrorReply("ERR BITOP NOT must be called with a single source key.");
    }
    if ((this == DIFF || this == DIFF1 || this == ANDOR) && sources < 2) {
      throw new ErrorReply("ERR BITOP " + this + " must be called with at least two source keys.");
    }
  }

  /**
   * The result, whose length is that of the longest source.
   *
   * @param spare an array that is no source's, to be filled and returned if it has the right length
   */
  byte[] apply(List<StringValue> sources, int length, byte[] spare) {
    int paddedLength = Math.max(length, MIN_LOOP_BYTES);
    byte[] result =
        this == ONE && sources.size() > 2
            ? inExactlyOne(sources, spare.length == paddedLength ? spare : new byte[paddedLength])
            : foldAll(sources, paddedLength, spare);
    return length == paddedLength ? result : Arrays.copyOf(result, length);
  }

  private byte[] foldAll(List<StringValue> sources, int length, byte[] spare) {
    boolean firstComesLast = this == DIFF1 || this == ANDOR;
    StringValue base = sources.get(firstComesLast ? 1 : 0);
    byte[] result = spare.length == length ? load(base, 0, spare) : padded(base, length);
    for (int i = firstComesLast ? 2 : 1; i < sources.size(); i++) {
      (firstComesLast ? OR : this).fold(result, sources.get(i));
    }
    if (firstComesLast) {
      (this == ANDOR ? AND : DIFF).fold(result, sources.get(0));
    } else if (this == NOT) {
      not(result);
    }
    return result;
  }

  /** Only loops that use one index for all their arrays become vector instructions. */
  private void fold(byte[] target, StringValue source) {
    int length = Math.max(source.length(), MIN_LOOP_BYTES);
    byte[] other =
        source.offset() == 0 && source.length() == length ? source.array() : padded(source, length);
    switch (this) {
      case AND -> and(target, other, length);
      case OR -> or(target, other, length);
      case XOR, ONE -> xor(target, other, length);
      default -> andNot(target, other, length);
    }
  }

  /** Works on one block at a time, because it needs two arrays besides the result. */
  private static byte[] inExactlyOne(List<StringValue> sources, byte[] result) {
    long[] once = new long[Math.min(result.length, BLOCK_BYTES) / Long.BYTES];
    long[] seen = new long[once.length];
    byte[] padding = new byte[once.length * Long.BYTES];
    for (int left = result.length; left > 0; left -= padding.length) {
      // The last block overlaps the one before it.
      int position = result.length - Math.max(left, padding.length);
      words(blockOf(sources.get(0), position, padding)).get(once);
      System.arraycopy(once, 0, seen, 0, once.length);
      for (int i = 1; i < sources.size(); i++) {
        ByteBuffer block = blockOf(sources.get(i), position, padding);
        tally(once, seen, block.array(), block.arrayOffset() + block.position());
      }
      words(ByteBuffer.wrap(result, position, padding.length)).put(once);
    }
    return result;
  }

  private static ByteBuffer blockOf(StringValue source, int position, byte[] padding) {
    return position <= source.length() - padding.length
        ? ByteBuffer.wrap(source.array(), source.offset() + position, padding.length)
        : ByteBuffer.wrap(load(source, position, padding));
  }

  private static LongBuffer words(ByteBuffer bytes) {
    return bytes.order(ByteOrder.LITTLE_ENDIAN).asLongBuffer();
  }

  /** Fills a block from a position on, with zeros after the source's end. */
  private static byte[] load(StringValue source, int position, byte[] block) {
    int from = Math.min(position, source.length());
    int present = Math.min(block.length, source.length() - from);
    System.arraycopy(source.array(), source.offset() + from, block, 0, present);
    Arrays.fill(block, present, block.length, (byte) 0);
    return block;
  }

  private static byte[] padded(StringValue source, int length) {
    return source.length() == length ? source.toBytes() : load(source, 0, new byte[length]);
  }

  private static void and(byte[] target, byte[] other, int length) {
    for (int i = 0; i < length; i++) {
      target[i] &= other[i];
    }
    Arrays.fill(target, length, target.length, (byte) 0);
  }

  private static void or(byte[] target, byte[] other, int length) {
    for (int i = 0; i < length; i++) {
      target[i] |= other[i];
    }
  }

  private static void tally(long[] once, long[] seen, byte[] bytes, int start) {
    for (int i = 0; i < once.length; i++) {
      long before = seen[i];
      long word = (long) LONGS.get(bytes, start + i * Long.BYTES);
      once[i] = (once[i] | word) ^ (before & word);
      seen[i] = before | word;
    }
  }

  private static void xor(byte[] target, byte[] other, int length) {
    for (int i = 0; i < length; i++) {
      target[i] ^= other[i];
    }
  }

  private static void andNot(byte[] target, byte[] other, int length) {
    for (int i = 0; i < length; i++) {
      target[i] = (byte) (target[i] & ~other[i]);
    }
  }

  private static void not(byte[] target) {
    for (int i = 0; i < target.length; i++) {
      target[i] = (byte) ~target[i];
    }
  }
}
