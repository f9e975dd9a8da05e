package dev.millrace.broker.internal.handler.string;

import dev.millrace.broker.internal.bytes.Bytes;
import dev.millrace.broker.internal.command.Call;
import dev.millrace.broker.internal.command.Scratch;
import dev.millrace.broker.internal.reply.ErrorReply;
import dev.millrace.broker.internal.reply.ReplySink;
import dev.millrace.broker.internal.types.StringValue;
import dev.millrace.broker.internal.types.Value;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * {@code LCS}. It keeps one bit a cell of the table of lengths, and works out 64 cells at a time.
 */
final class CommonSubsequence {
  private static final int REDIS_BYTES_PER_CELL = 4;

  private final byte[] first;
  private final byte[] second;

  /** The matching runs, in order from the ends of the strings to their starts. */
  private final List<Run> runs = new ArrayList<>();

  private final int length;

  private record Run(int firstStart, int secondStart, int length) {}

  private CommonSubsequence(byte[] first, byte[] second) {
    this.first = first;
    this.second = second;
    long[] rises = new long[first.length * second.length / Long.SIZE + 2];
    length = measure(rises);
    traceBack(rises);
  }

  static void handle(Call call) {
    Value firstValue = call.db().read(call.arg(1));
    Value secondValue = call.db().read(call.arg(2));
    StringValue first = stringOf(firstValue);
    StringValue second = stringOf(secondValue);
    boolean lengthOnly = false;
    boolean positions = false;
    boolean withLengths = false;
    long minRunLength = 0;
    for (int i = 3; i < call.count(); i++) {
      if (call.is(i, "LEN")) {
        lengthOnly = true;
      } else if (call.is(i, "IDX")) {
        positions = true;
      } else if (call.is(i, "WITHMATCHLEN")) {
        withLengths = true;
      } else if (call.is(i, "MINMATCHLEN", 1)) {
        minRunLength = call.longArg(++i);
      } else {
        throw ErrorReply.syntax();
      }
    }
    if (lengthOnly && positions) {
      throw new ErrorReply("ERR If you want both the length and indexes, please just use IDX.");
    }
    long cells = (first.length() + 1L) * (second.length() + 1L);
    if (cells > SubstringCommands.maxStringBytes(call) / REDIS_BYTES_PER_CELL) {
      throw new ErrorReply(
          "ERR Insufficient memory, transient memory for LCS exceeds proto-max-bulk-len");
    }
    // The table, and the places of the letters, each take at most a bit a cell.
    new Scratch(call).countBytes(2 * cells / Byte.SIZE + first.length() + second.length());
    CommonSubsequence result = new CommonSubsequence(first.toBytes(), second.toBytes());
    if (positions) {
      result.writeRuns(call.reply(), minRunLength, withLengths);
    } else if (lengthOnly) {
      call.reply().integer(result.length);
    } else {
      call.reply().bulk(result.bytes());
    }
  }

  private static StringValue stringOf(@Nullable Value value) {
    if (value instanceof StringValue string) {
      return string;
    }
    if (value != null) {
      throw new ErrorReply("ERR The specified keys must contain string values");
    }
    return new StringValue(Bytes.EMPTY);
  }

  /**
   * Marks each cell whose length exceeds its left neighbour's. In each stretch of cells that stay
   * level, the addition's carry moves the rise that ends it back to the first match.
   */
  private int measure(long[] rises) {
    long[] level = new long[(second.length + Long.SIZE - 1) / Long.SIZE];
    Arrays.fill(level, -1L);
    long[][] placesOf = placesInSecond(level.length);
    for (int i = 0; i < first.length; i++) {
      long[] places = placesOf[first[i] & 0xFF];
      long carry = 0;
      for (int word = 0, cell = i * second.length; word < level.length; word++, cell += Long.SIZE) {
        long above = level[word];
        long matched = above & places[word];
        long sum = above + matched + carry;
        carry = (matched | (above & ~sum)) >>> (Long.SIZE - 1);
        level[word] = sum | (above - matched);
        rises[cell / Long.SIZE] |= ~level[word] << cell;
        rises[cell / Long.SIZE + 1] |= ~level[word] >>> 1 >>> ~cell;
      }
    }
    int total = 0;
    for (long word : level) {
      total += Long.bitCount(~word);
    }
    return total;
  }

  /** For each byte that the first string has, the bits of its places in the second. */
  private long[][] placesInSecond(int words) {
    long[][] placesOf = new long[1 << Byte.SIZE][];
    for (byte letter : first) {
      if (placesOf[letter & 0xFF] == null) {
        placesOf[letter & 0xFF] = new long[words];
      }
    }
    for (int j = 0; j < second.length; j++) {
      long[] places = placesOf[second[j] & 0xFF];
      if (places != null) {
        places[j / Long.SIZE] |= 1L << j;
      }
    }
    return placesOf;
  }

  private void traceBack(long[] rises) {
    int i = first.length - 1;
    int j = second.length - 1;
    while (i >= 0 && j >= 0) {
      int matched = 0;
      for (; i >= 0 && j >= 0 && first[i] == second[j]; i--, j--) {
        matched++;
      }
      if (matched > 0) {
        runs.add(new Run(i + 1, j + 1, matched));
      } else if (isSet(rises, i * second.length + j)) {
        i--;
      } else {
        j--;
      }
    }
  }

  private static boolean isSet(long[] bits, int index) {
    return (bits[index / Long.SIZE] >>> index & 1) != 0;
  }

  private byte[] bytes() {
    byte[] common = new byte[length];
    int end = length;
    for (Run run : runs) {
      end -= run.length();
      System.arraycopy(first, run.firstStart(), common, end, run.length());
    }
    return common;
  }

  private void writeRuns(ReplySink reply, long minRunLength, boolean withLengths) {
    List<Run> shown = runs.stream().filter(run -> run.length() >= minRunLength).toList();
    reply.map(2);
    reply.bulk("matches");
    reply.array(shown.size());
    for (Run run : shown) {
      reply.array(withLengths ? 3 : 2);
      writeSpan(reply, run.firstStart(), run.length());
      writeSpan(reply, run.secondStart(), run.length());
      if (withLengths) {
        reply.integer(run.length());
      }
    }
    reply.bulk("len");
    reply.integer(length);
  }

  private static void writeSpan(ReplySink reply, long start, int length) {
    reply.array(2);
    reply.integer(start);
    reply.integer(start + length - 1);
  }
}
