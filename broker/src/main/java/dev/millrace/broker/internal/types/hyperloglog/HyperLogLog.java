package dev.millrace.broker.internal.types.hyperloglog;

import dev.millrace.broker.internal.bytes.Bytes;
import dev.millrace.broker.internal.reply.ErrorReply;
import dev.millrace.broker.internal.types.StringValue;
import java.util.Arrays;

/**
 * A string seen as a sketch of how many distinct elements were added to it.
 *
 * <p>It starts with {@code HYLL}, a byte that names the encoding, three unused bytes, and the last
 * count in eight bytes, lowest first, whose highest bit marks it as stale. The registers follow, as
 * {@link SparseRegisters} while they are few and as {@link DenseRegisters} after that. Users can
 * write any bytes there, so nothing in the string is trusted.
 */
public final class HyperLogLog {
  static final int HEADER_BYTES = 16;
  static final int INDEX_BITS = 14;
  static final int REGISTERS = 1 << INDEX_BITS;

  /** The bits of a hash in which its run of zeros is measured. */
  static final int RUN_BITS = Long.SIZE - INDEX_BITS;

  private static final byte[] MAGIC = Bytes.of("HYLL");
  private static final int ENCODING_AT = 4;
  private static final int COUNT_AT = 8;
  private static final int STALE_AT = 15;
  private static final byte DENSE = 0;
  private static final byte SPARSE = 1;
  private static final int STALE_BIT = 0x80;

  private final StringValue string;

  /** Checks the header, and throws the error reply for a string that is no sketch. */
  public HyperLogLog(StringValue string) {
    this.string = string;
    int start = string.offset();
    if (string.length() < HEADER_BYTES
        || !Arrays.equals(string.array(), start, start + MAGIC.length, MAGIC, 0, MAGIC.length)
        || (isDense()
            ? string.length() != DenseRegisters.STRING_BYTES
            : string.byteAt(ENCODING_AT) != SPARSE)) {
      throw new ErrorReply("WRONGTYPE Key is not a valid HyperLogLog string value.");
    }
  }

  /** The string of a sketch that has seen nothing. */
  public static byte[] empty() {
    byte[] bytes = Arrays.copyOf(MAGIC, HEADER_BYTES + SparseRegisters.EMPTY_BYTES);
    bytes[ENCODING_AT] = SPARSE;
    bytes[STALE_AT] = (byte) STALE_BIT;
    SparseRegisters.writeEmpty(bytes);
    return bytes;
  }

  /** Adds an element, and says whether a register changed. The size counts the header. */
  public boolean add(byte[] element, int maxSparseBytes) {
    long hash = Murmur.hash(element);
    int index = (int) hash & (REGISTERS - 1);
    int value = Long.numberOfTrailingZeros(hash >>> INDEX_BITS | 1L << RUN_BITS) + 1;
    if (!isDense()) {
      SparseRegisters.Raise outcome = SparseRegisters.raise(string, index, value, maxSparseBytes);
      if (outcome != SparseRegisters.Raise.DOES_NOT_FIT) {
        return markStaleIf(outcome == SparseRegisters.Raise.RAISED);
      }
      makeDense();
    }
    return markStaleIf(DenseRegisters.raise(string, index, value));
  }

  /** Takes the registers of a union that includes this sketch, and uses the union up. */
  public void become(Union union, int maxSparseBytes) {
    byte[] sparse = union.hasDenseInput ? null : SparseRegisters.encode(union, maxSparseBytes);
    if (sparse == null) {
      becomeDense(union);
    } else {
      string.writeAt(ENCODING_AT, new byte[] {SPARSE});
      string.splice(HEADER_BYTES, string.length() - HEADER_BYTES, sparse);
    }
    markStaleIf(true);
  }

  /** Whether {@link #count} has to read the registers. */
  public boolean isStale() {
    return (string.byteAt(STALE_AT) & STALE_BIT) != 0;
  }

  public long count() {
    if (!isStale()) {
      return (long) Bytes.LONGS.get(string.array(), string.offset() + COUNT_AT);
    }
    if (isDense()) {
      return Histogram.ofDense(string.array(), string.offset()).estimate();
    }
    return SparseRegisters.histogramOf(string).estimate();
  }

  /** Keeps what {@link #count} gave, until a register changes. */
  public void remember(long count) {
    byte[] bytes = new byte[Long.BYTES];
    Bytes.LONGS.set(bytes, 0, count);
    string.writeAt(COUNT_AT, bytes);
  }

  public void makeDense() {
    becomeDense(asUnion());
  }

  /** A copy, with one register in each byte. */
  public byte[] registers() {
    byte[] registers = new byte[REGISTERS];
    Union union = asUnion();
    for (int i = 0; i < REGISTERS; i++) {
      registers[i] = (byte) union.get(i);
    }
    return registers;
  }

  /** The runs of a sparse sketch, as {@code PFDEBUG DECODE} shows them. */
  public String describeRuns() {
    return SparseRegisters.describe(string);
  }

  public boolean isDense() {
    return string.byteAt(ENCODING_AT) == DENSE;
  }

  StringValue string() {
    return string;
  }

  private Union asUnion() {
    Union union = new Union();
    union.add(this);
    return union;
  }

  private void becomeDense(Union union) {
    byte[] dense = union.denseString();
    System.arraycopy(string.array(), string.offset(), dense, 0, HEADER_BYTES);
    dense[ENCODING_AT] = DENSE;
    if (string.length() == dense.length) {
      string.rewrite(unused -> dense);
    } else {
      string.splice(0, string.length(), dense);
    }
  }

  private boolean markStaleIf(boolean changed) {
    if (changed && !isStale()) {
      string.writeAt(STALE_AT, new byte[] {(byte) (string.byteAt(STALE_AT) | STALE_BIT)});
    }
    return changed;
  }
}
