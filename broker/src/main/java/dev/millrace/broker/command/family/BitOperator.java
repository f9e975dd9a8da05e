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

  /** Blocks stay in the cache, and loops over equal indexes become vector instructions. */
  private static final int BLOCK_BYTES = 4096;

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
    byte[] block = new byte[Math.min(length, BLOCK_BYTES)];
    byte[] next = new byte[block.length];
    byte[] marked = new byte[block.length];
    for (int done = 0; done < length; ) {
      load(sources.get(0), done, block);
      Arrays.fill(marked, (byte) 0);
      for (int i = 1; i < sources.size(); i++) {
        load(sources.get(i), done, next);
        fold(block, next, marked);
      }
      finish(block, marked);
      int step = Math.min(block.length, length - done);
      System.arraycopy(block, 0, result, done, step);
      done += step;
    }
    return result;
  }

  private void fold(byte[] block, byte[] next, byte[] marked) {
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

  private void finish(byte[] block, byte[] marked) {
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

  private static void load(StringValue source, int position, byte[] block) {
    int from = Math.min(position, source.length());
    int present = Math.min(block.length, source.length() - from);
    System.arraycopy(source.array(), source.offset() + from, block, 0, present);
    Arrays.fill(block, present, block.length, (byte) 0);
  }

  private static void and(byte[] target, byte[] other) {
    for (int i = 0; i < target.length; i++) {
      target[i] &= other[i];
    }
  }

  private static void or(byte[] target, byte[] other) {
    for (int i = 0; i < target.length; i++) {
      target[i] |= other[i];
    }
  }

  private static void xor(byte[] target, byte[] other) {
    for (int i = 0; i < target.length; i++) {
      target[i] ^= other[i];
    }
  }

  private static void andNot(byte[] target, byte[] other) {
    for (int i = 0; i < target.length; i++) {
      target[i] = (byte) (target[i] & ~other[i]);
    }
  }

  private static void not(byte[] target) {
    for (int i = 0; i < target.length; i++) {
      target[i] = (byte) ~target[i];
    }
  }
}
