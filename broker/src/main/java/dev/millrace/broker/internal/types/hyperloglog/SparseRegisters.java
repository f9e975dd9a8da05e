package dev.millrace.broker.internal.types.hyperloglog;

import static dev.millrace.broker.internal.types.hyperloglog.HyperLogLog.HEADER_BYTES;
import static dev.millrace.broker.internal.types.hyperloglog.HyperLogLog.REGISTERS;

import dev.millrace.broker.internal.reply.ErrorReply;
import dev.millrace.broker.internal.types.StringValue;
import java.util.Arrays;
import java.util.StringJoiner;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Registers as runs of one value. {@code 00nnnnnn} and {@code 01nnnnnn nnnnnnnn} are n + 1 zeros,
 * and {@code 1vvvvvnn} is n + 1 registers of the value v + 1.
 */
final class SparseRegisters {
  static final int EMPTY_BYTES = 2;

  private static final int VALUE_BIT = 0x80;
  private static final int LONG_ZEROS_BIT = 0x40;
  private static final int MAX_SHORT_ZEROS = 64;
  private static final int MAX_VALUE = 32;
  private static final int MAX_VALUE_RUN = 4;

  /** The length that each code stands for, or 0 if it has a second byte. It spares a branch. */
  private static final int[] SHORT_RUNS =
      IntStream.range(0, 1 << Byte.SIZE).map(SparseRegisters::shortRunOf).toArray();

  /** What came of raising a register. */
  enum Raise {
    RAISED,
    ALREADY_AS_HIGH,
    DOES_NOT_FIT
  }

  private SparseRegisters() {}

  static void writeEmpty(byte[] sketch) {
    Writer writer = new Writer(EMPTY_BYTES);
    writer.add(0, REGISTERS);
    System.arraycopy(writer.bytes, 0, sketch, HEADER_BYTES, EMPTY_BYTES);
  }

  /** Like {@link #raiseAll}, it throws the error reply unless the runs cover all registers. */
  static Histogram histogramOf(StringValue string) {
    Histogram histogram = new Histogram();
    for (Reader run = new Reader(string, HEADER_BYTES, 0); run.nextOfAll(); ) {
      histogram.add(run.value, run.length);
    }
    return histogram;
  }

  /** Raises the registers of a dense string to these. */
  static void raiseAll(StringValue string, byte[] dense) {
    for (Reader run = new Reader(string, HEADER_BYTES, 0); run.nextOfAll(); ) {
      if (run.value > 0) {
        // Nearly every such run is one register, for which a loop costs more than the work.
        DenseRegisters.raise(dense, run.first, run.value);
        for (int i = 1; i < run.length; i++) {
          DenseRegisters.raise(dense, run.first + i, run.value);
        }
      }
    }
  }

  /** Splits the register's run, and writes it again with its neighbours, which it may join. */
  static Raise raise(StringValue string, int index, int value, int maxStringBytes) {
    Reader run = Reader.before(string, index);
    int from = run.end;
    int firstRewritten = run.first;
    for (run.next(); run.first + run.length <= index; run.next()) {
      from = run.start;
      firstRewritten = run.first;
    }
    if (run.value >= value) {
      return Raise.ALREADY_AS_HIGH;
    }
    if (value > MAX_VALUE) {
      return Raise.DOES_NOT_FIT;
    }
    int lastStart = run.end;
    Writer writer = new Writer(5 * EMPTY_BYTES);
    for (run = new Reader(string, from, firstRewritten); run.end <= lastStart && run.hasNext(); ) {
      run.next();
      int before = index - run.first;
      if (before >= 0 && before < run.length) {
        writer.add(run.value, before);
        writer.add(value, 1);
        writer.add(run.value, run.length - before - 1);
      } else {
        writer.add(run.value, run.length);
      }
    }
    int growth = writer.size - (run.end - from);
    if (growth > 0 && string.length() + growth > maxStringBytes) {
      return Raise.DOES_NOT_FIT;
    }
    string.splice(from, run.end - from, writer.toBytes());
    return Raise.RAISED;
  }

  /** The runs of a union's registers, or null if they need the dense encoding. */
  static byte @Nullable [] encode(Union registers, int maxStringBytes) {
    // No run takes more bytes than it has registers, and the limit is checked after each.
    Writer writer = new Writer(Math.min(maxStringBytes, REGISTERS) + EMPTY_BYTES);
    for (int first = 0, end; first < REGISTERS; first = end) {
      int value = registers.get(first);
      int limit = Math.min(first + MAX_VALUE_RUN, REGISTERS);
      end = value == 0 ? registers.endOfZeros(first) : first + 1;
      while (end < limit && registers.get(end) == value) {
        end++;
      }
      writer.add(value, end - first);
      if (value > MAX_VALUE || HEADER_BYTES + writer.size > maxStringBytes) {
        return null;
      }
    }
    return writer.toBytes();
  }

  static String describe(StringValue string) {
    StringJoiner runs = new StringJoiner(" ");
    for (Reader run = new Reader(string, HEADER_BYTES, 0); run.hasNext(); ) {
      run.next();
      String zeros = run.end - run.start == 1 ? "z:" : "Z:";
      runs.add((run.value == 0 ? zeros : "v:" + run.value + ",") + run.length);
    }
    return runs.toString();
  }

  private static ErrorReply corrupt() {
    return new ErrorReply("INVALIDOBJ Corrupted HLL object detected");
  }

  private static int valueOf(int code) {
    return (code >> 2 & (MAX_VALUE - 1)) + 1;
  }

  private static int shortRunOf(int code) {
    return (code & VALUE_BIT) != 0 ? valueRunOf(code) : code < LONG_ZEROS_BIT ? code + 1 : 0;
  }

  private static int longRunOf(int code, int nextByte) {
    return ((code - LONG_ZEROS_BIT) << 8 | nextByte) + 1;
  }

  private static int valueRunOf(int code) {
    return (code & (MAX_VALUE_RUN - 1)) + 1;
  }

  /** Stands on one run: its bytes from {@code start} up to {@code end}, and its registers. */
  private static final class Reader {
    private final StringValue string;
    int start;
    int end;
    int first;
    int length;
    int value;

    Reader(StringValue string, int position, int firstRegister) {
      this.string = string;
      end = position;
      first = firstRegister;
    }

    /** A reader whose next run is the last that ends before a register, or else the first. */
    static Reader before(StringValue string, int index) {
      byte[] bytes = string.array();
      int last = string.offset() + string.length() - 1;
      int position = string.offset() + HEADER_BYTES;
      int first = 0;
      for (int at = position, passed = 0; at < last; at++) {
        int start = at;
        int length = SHORT_RUNS[bytes[at] & 0xFF];
        if (length == 0) {
          length = longRunOf(bytes[at], bytes[at + 1] & 0xFF);
          at++;
        }
        if (passed + length > index) {
          break;
        }
        position = start;
        first = passed;
        passed += length;
      }
      return new Reader(string, position - string.offset(), first);
    }

    boolean hasNext() {
      return end < string.length();
    }

    void next() {
      first += length;
      start = end;
      int code = nextByte();
      value = (code & VALUE_BIT) == 0 ? 0 : valueOf(code);
      length = SHORT_RUNS[code] == 0 ? longRunOf(code, nextByte()) : SHORT_RUNS[code];
      if (first + length > REGISTERS) {
        throw corrupt();
      }
    }

    /** Moves on if there is another run, and otherwise checks that no register is missing. */
    boolean nextOfAll() {
      if (hasNext()) {
        next();
        return true;
      }
      if (first + length != REGISTERS) {
        throw corrupt();
      }
      return false;
    }

    private int nextByte() {
      if (!hasNext()) {
        throw corrupt();
      }
      return string.byteAt(end++);
    }
  }

  private static final class Writer {
    final byte[] bytes;
    int size;
    private int lastValue;

    Writer(int capacity) {
      bytes = new byte[capacity];
    }

    void add(int value, int length) {
      if (length == 0) {
        return;
      }
      if (value == 0) {
        if (length > MAX_SHORT_ZEROS) {
          bytes[size++] = (byte) (LONG_ZEROS_BIT | (length - 1) >> 8);
        }
        bytes[size++] = (byte) (length - 1);
      } else if (value == lastValue && valueRunOf(bytes[size - 1]) + length <= MAX_VALUE_RUN) {
        bytes[size - 1] += (byte) length;
      } else {
        bytes[size++] = (byte) (VALUE_BIT | (value - 1) << 2 | (length - 1));
      }
      lastValue = value;
    }

    byte[] toBytes() {
      return Arrays.copyOf(bytes, size);
    }
  }
}
