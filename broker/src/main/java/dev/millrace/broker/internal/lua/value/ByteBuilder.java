package dev.millrace.broker.internal.lua.value;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.util.Arrays;

/** A string being built, within a memory budget. One thread at a time may use it. */
public final class ByteBuilder {
  private final MemoryBudget budget;
  private byte[] bytes = new byte[96];
  private int length;

  public ByteBuilder(MemoryBudget budget) {
    this.budget = budget;
  }

  public int length() {
    return length;
  }

  /** Appends the low eight bits. */
  public void append(int oneByte) {
    reserve(1);
    bytes[length++] = (byte) oneByte;
  }

  public void append(byte[] source) {
    append(source, 0, source.length);
  }

  public void append(byte[] source, int from, int to) {
    reserve(to - from);
    System.arraycopy(source, from, bytes, length, to - from);
    length += to - from;
  }

  /** Appends each char as one byte. */
  public void append(String text) {
    append(text.getBytes(ISO_8859_1));
  }

  /** Appends {@code count} copies of a byte, or nothing if that is negative. */
  public void repeat(int oneByte, int count) {
    if (count > 0) {
      reserve(count);
      Arrays.fill(bytes, length, length + count, (byte) oneByte);
      length += count;
    }
  }

  public LuaString build() {
    return budget.copy(bytes, 0, length);
  }

  private void reserve(int more) {
    if (more > bytes.length - length) {
      byte[] larger =
          budget.allocate(
              Math.max((long) length + more, Math.min(2L * length, LuaString.MAX_LENGTH)));
      System.arraycopy(bytes, 0, larger, 0, length);
      bytes = larger;
    }
  }
}
