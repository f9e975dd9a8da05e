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

  /** Shorter strings are padded. A loop that the JIT first sees run briefly stays slow for good. */
  private static final int MIN_LOOP_BYTES = 512;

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
    int paddedLength = Math.max(length, MIN_LOOP_BYTES);
    byte[] result =
        this == ONE ? inExactlyOne(sources, paddedLength) : foldAll(sources, paddedLength);
    return length == paddedLength ? result : Arrays.copyOf(result, length);
  }

  private byte[] foldAll(List<StringValue> sources, int length) {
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
    int length = Math.max(source.length(), MIN_LOOP_BYTES);
    byte[] other =
        source.offset() == 0 && source.length() == length ? source.array() : padded(source, length);
    switch (this) {
      case AND -> and(target, other, length);
      case OR -> or(target, other, length);
      case XOR -> xor(target, other, length);
      default -> andNot(target, other, length);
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
      load(sources.get(0), done, odd);
      Arrays.fill(repeated, (byte) 0);
      for (int i = 1; i < sources.size(); i++) {
        tally(odd, repeated, load(sources.get(i), done, next));
      }
      andNot(odd, repeated, odd.length);
      System.arraycopy(odd, 0, result, done, step);
    }
    return result;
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

  private static void tally(byte[] odd, byte[] repeated, byte[] next) {
    for (int i = 0; i < odd.length; i++) {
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
