package dev.millrace.broker.command.family;

import dev.millrace.broker.bytes.Bytes;
import dev.millrace.broker.command.Call;
import dev.millrace.broker.reply.ErrorReply;
import dev.millrace.broker.reply.ReplySink;
import dev.millrace.broker.types.StringValue;
import dev.millrace.broker.types.Value;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** {@code LCS}. It keeps two rows of lengths, and one bit a cell for the way back. */
final class CommonSubsequence {
  private static final int REDIS_BYTES_PER_CELL = 4;

  private final byte[] first;
  private final byte[] second;

  /** From the ends of the strings to their starts. */
  private final List<Run> runs = new ArrayList<>();

  private final int length;

  private record Run(int firstStart, int secondStart, int length) {}

  private CommonSubsequence(byte[] first, byte[] second) {
    this.first = first;
    this.second = second;
    BitSet dropsFromFirst = new BitSet(first.length * second.length);
    length = measure(dropsFromFirst);
    traceBack(dropsFromFirst);
  }

  static void handle(Call call) {
    Value firstValue = call.db().read(call.arg(1));
    Value secondValue = call.db().read(call.arg(2));
    byte[] first = bytesOf(firstValue);
    byte[] second = bytesOf(secondValue);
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
    long cells = (first.length + 1L) * (second.length + 1L);
    if (cells > SubstringCommands.maxStringBytes(call) / REDIS_BYTES_PER_CELL) {
      throw new ErrorReply(
          "ERR Insufficient memory, transient memory for LCS exceeds proto-max-bulk-len");
    }
    CommonSubsequence result = new CommonSubsequence(first, second);
    if (positions) {
      result.writeRuns(call.reply(), minRunLength, withLengths);
    } else if (lengthOnly) {
      call.reply().integer(result.length);
    } else {
      call.reply().bulk(result.bytes());
    }
  }

  private static byte[] bytesOf(@Nullable Value value) {
    if (value instanceof StringValue string) {
      return string.toBytes();
    }
    if (value != null) {
      throw new ErrorReply("ERR The specified keys must contain string values");
    }
    return Bytes.EMPTY;
  }

  private int measure(BitSet dropsFromFirst) {
    int[] above = new int[second.length + 1];
    int[] row = new int[second.length + 1];
    for (int i = 0; i < first.length; i++) {
      for (int j = 0; j < second.length; j++) {
        if (first[i] == second[j]) {
          row[j + 1] = above[j] + 1;
        } else if (above[j + 1] > row[j]) {
          row[j + 1] = above[j + 1];
          dropsFromFirst.set(i * second.length + j);
        } else {
          row[j + 1] = row[j];
        }
      }
      int[] spare = above;
      above = row;
      row = spare;
    }
    return above[second.length];
  }

  private void traceBack(BitSet dropsFromFirst) {
    int i = first.length - 1;
    int j = second.length - 1;
    while (i >= 0 && j >= 0) {
      int matched = 0;
      for (; i >= 0 && j >= 0 && first[i] == second[j]; i--, j--) {
        matched++;
      }
      if (matched > 0) {
        runs.add(new Run(i + 1, j + 1, matched));
      } else if (dropsFromFirst.get(i * second.length + j)) {
        i--;
      } else {
        j--;
      }
    }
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
