package dev.millrace.broker.command.family;

import dev.millrace.broker.reply.ErrorReply;
import dev.millrace.broker.types.StringValue;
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

  /** Blocks stay in the cache, and loops over equal indexes become vector instructions. */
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
    byte[] result = new byte[length];
    long[] block = new long[(Math.min(length, BLOCK_BYTES) + 7) / Long.BYTES];
    long[] next = new long[block.length];
    long[] marked = new long[block.length];
    for (int done = 0; done < length; ) {
      load(sources.get(0), done, block);
      Arrays.fill(marked, 0);
      for (int i = 1; i < sources.size(); i++) {
        load(sources.get(i), done, next);
        fold(block, next, marked);
      }
      finish(block, marked);
      int step = Math.min(BLOCK_BYTES, length - done);
      words(result, done, step).put(block, 0, step / Long.BYTES);
      for (int i = step & -Long.BYTES; i < step; i++) {
        result[done + i] = (byte) (block[i / Long.BYTES] >>> (i % Long.BYTES * Byte.SIZE));
      }
      done += step;
    }
    return result;
  }

  private void fold(long[] block, long[] next, long[] marked) {
    switch (this) {
      case AND -> and(block, next);
      case OR -> or(block, next);
      case XOR -> xor(block, next);
      case NOT, DIFF, DIFF1, ANDOR -> or(marked, next);
      case ONE -> {
        xor(block, next);
        // What the new source has and the block now lacks has been seen twice.
        andNot(next, block);
        or(marked, next);
      }
    }
  }

  private void finish(long[] block, long[] marked) {
    switch (this) {
      case AND, OR, XOR -> {}
      case NOT -> not(block);
      case DIFF, ONE -> andNot(block, marked);
      case ANDOR -> and(block, marked);
      case DIFF1 -> {
        not(block);
        and(block, marked);
      }
    }
  }

  private static void load(StringValue source, int position, long[] block) {
    int from = Math.min(position, source.length());
    int present = Math.min(block.length * Long.BYTES, source.length() - from);
    int whole = present / Long.BYTES;
    words(source.array(), source.offset() + from, present).get(block, 0, whole);
    Arrays.fill(block, whole, block.length, 0);
    for (int i = whole * Long.BYTES; i < present; i++) {
      block[whole] |= (long) source.byteAt(from + i) << (i % Long.BYTES * Byte.SIZE);
    }
  }

  private static LongBuffer words(byte[] bytes, int offset, int length) {
    return ByteBuffer.wrap(bytes, offset, length).order(ByteOrder.LITTLE_ENDIAN).asLongBuffer();
  }

  private static void and(long[] target, long[] other) {
    for (int i = 0; i < target.length; i++) {
      target[i] &= other[i];
    }
  }

  private static void or(long[] target, long[] other) {
    for (int i = 0; i < target.length; i++) {
      target[i] |= other[i];
    }
  }

  private static void xor(long[] target, long[] other) {
    for (int i = 0; i < target.length; i++) {
      target[i] ^= other[i];
    }
  }

  private static void andNot(long[] target, long[] other) {
    for (int i = 0; i < target.length; i++) {
      target[i] &= ~other[i];
    }
  }

  private static void not(long[] target) {
    for (int i = 0; i < target.length; i++) {
      target[i] = ~target[i];
    }
  }
}
