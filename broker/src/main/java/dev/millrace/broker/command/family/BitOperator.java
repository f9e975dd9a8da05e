package dev.millrace.broker.command.family;

import dev.millrace.broker.reply.ErrorReply;
import dev.millrace.broker.types.StringValue;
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

  private static final int BLOCK_BYTES = 8192;

  void checkSourceCount(int sources) {
    if (this == NOT && sources != 1) {
      throw new ErrorReply("ERR BITOP NOT must be called with a single source key.");
    }
    if ((this == DIFF || this == DIFF1 || this == ANDOR) && sources < 2) {
      throw new ErrorReply("ERR BITOP " + this + " must be called with at least two source keys.");
    }
  }

  byte[] apply(List<StringValue> sources) {
    int length = 0;
    for (StringValue source : sources) {
      length = Math.max(length, source.length());
    }
    if (this == ONE) {
      return inExactlyOne(sources, length);
    }
    boolean firstComesLast = this == DIFF1 || this == ANDOR;
    byte[] result = padded(sources.get(firstComesLast ? 1 : 0), length);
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
    byte[] other = source.offset() == 0 ? source.array() : source.toBytes();
    switch (this) {
      case AND -> and(target, other, source.length());
      case OR -> or(target, other, source.length());
      case XOR -> xor(target, other, source.length());
      default -> andNot(target, other, source.length());
    }
  }

  /** Goes by blocks, as it needs two arrays besides the result. */
  private static byte[] inExactlyOne(List<StringValue> sources, int length) {
    byte[] result = new byte[length];
    byte[] odd = new byte[Math.min(length, BLOCK_BYTES)];
    byte[] repeated = new byte[odd.length];
    byte[] next = new byte[odd.length];
    for (int done = 0, step; done < length; done += step) {
      step = Math.min(BLOCK_BYTES, length - done);
      Arrays.fill(odd, load(sources.get(0), done, odd), odd.length, (byte) 0);
      Arrays.fill(repeated, (byte) 0);
      for (int i = 1; i < sources.size(); i++) {
        tally(odd, repeated, next, load(sources.get(i), done, next));
      }
      andNot(odd, repeated, step);
      System.arraycopy(odd, 0, result, done, step);
    }
    return result;
  }

  /** Copies what there is of a block, and gives its length. */
  private static int load(StringValue source, int position, byte[] block) {
    int from = Math.min(position, source.length());
    int present = Math.min(block.length, source.length() - from);
    System.arraycopy(source.array(), source.offset() + from, block, 0, present);
    return present;
  }

  private static byte[] padded(StringValue source, int length) {
    if (source.length() == length) {
      return source.toBytes();
    }
    byte[] copy = new byte[length];
    load(source, 0, copy);
    return copy;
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

  private static void tally(byte[] odd, byte[] repeated, byte[] next, int length) {
    for (int i = 0; i < length; i++) {
      byte before = odd[i];
      byte bits = next[i];
      repeated[i] = (byte) (repeated[i] | (before & bits));
      odd[i] = (byte) (before ^ bits);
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
