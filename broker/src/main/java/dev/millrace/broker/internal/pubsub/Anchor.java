package dev.millrace.broker.internal.pubsub;

import dev.millrace.broker.internal.bytes.Glob;
import java.io.ByteArrayOutputStream;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/**
 * Literal bytes that every channel matching some pattern must have.
 *
 * @param literal in the order that a search reads it, so reversed for a suffix
 */
@SuppressWarnings("ArrayRecordComponent") // Never compared.
record Anchor(Side side, byte[] literal) {
  /** Bounds the depth of the index, and so the work at each byte of a channel's name. */
  static final int MAX_LITERAL_BYTES = 96;

  /** Where in the channel's name the literal stands. */
  enum Side {
    PREFIX,
    SUFFIX,
    MIDDLE
  }

  /** One anchor for each literal run of the pattern; an empty prefix if it has none. */
  static List<Anchor> of(byte[] pattern) {
    List<Anchor> anchors = new ArrayList<>();
    ByteArrayOutputStream run = new ByteArrayOutputStream();
    Side side = Side.PREFIX;
    int position = 0;
    while (position < pattern.length) {
      byte element = pattern[position];
      if (element == '*' || element == '?' || element == '[') {
        addRun(anchors, side, run.toByteArray());
        run.reset();
        side = Side.MIDDLE;
        position = element == '[' ? Glob.endOfClass(pattern, position) : position + 1;
      } else {
        position += element == '\\' && position + 1 < pattern.length ? 2 : 1;
        run.write(pattern[position - 1]);
      }
    }
    addRun(anchors, side == Side.PREFIX ? side : Side.SUFFIX, run.toByteArray());
    return anchors.isEmpty() ? List.of(new Anchor(Side.PREFIX, new byte[0])) : anchors;
  }

  private static void addRun(List<Anchor> anchors, Side side, byte[] run) {
    if (run.length == 0) {
      return;
    }
    int length = Math.min(run.length, MAX_LITERAL_BYTES);
    byte[] literal = Arrays.copyOf(run, length);
    if (side == Side.SUFFIX) {
      for (int i = 0; i < length; i++) {
        literal[i] = run[run.length - 1 - i];
      }
    }
    anchors.add(new Anchor(side, literal));
    if (run.length > length && side != Side.SUFFIX) {
      // Long names tend to differ at their ends.
      anchors.add(
          new Anchor(Side.MIDDLE, Arrays.copyOfRange(run, run.length - length, run.length)));
    }
  }
}
