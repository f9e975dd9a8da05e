package dev.millrace.broker.internal.lua.value;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.util.Arrays;
import java.util.concurrent.ThreadLocalRandom;
import org.jspecify.annotations.Nullable;

/** An immutable string of bytes. Any thread may use it. */
public final class LuaString implements Comparable<LuaString> {
  public static final LuaString EMPTY = new LuaString(new byte[0]);

  /** The longest string that a script may build, which is also the longest Redis value. */
  public static final int MAX_LENGTH = 512 << 20;

  /** Keeps colliding keys from being worked out in advance. No visible order depends on it. */
  private static final long HASH_MULTIPLIER = ThreadLocalRandom.current().nextLong() | 1;

  private final byte[] bytes;
  private int hash;

  private LuaString(byte[] bytes) {
    this.bytes = bytes;
  }

  /** Wraps the array without a copy. Nobody may change it afterwards. */
  public static LuaString wrap(byte[] bytes) {
    return new LuaString(bytes);
  }

  /** Takes each char as one byte (ISO 8859-1), so that {@link #toString} loses nothing. */
  public static LuaString of(String text) {
    return new LuaString(text.getBytes(ISO_8859_1));
  }

  /** The string's own array, exactly as long as the string. The caller must not change it. */
  public byte[] bytes() {
    return bytes;
  }

  public int length() {
    return bytes.length;
  }

  /** The text before the first zero byte, which is all that Lua's messages show of a string. */
  public String toCString() {
    String text = toString();
    int end = text.indexOf(0);
    return end < 0 ? text : text.substring(0, end);
  }

  @Override
  public int hashCode() {
    int known = hash;
    return known != 0 ? known : computeHash();
  }

  private int computeHash() {
    long mixed = HASH_MULTIPLIER;
    for (byte b : bytes) {
      mixed = Long.rotateLeft((mixed ^ b) * HASH_MULTIPLIER, 29);
    }
    hash = hashOf(mixed);
    return hash;
  }

  static int hashOf(long bits) {
    long mixed = (bits ^ (bits >>> 32)) * HASH_MULTIPLIER;
    return (int) (((mixed ^ (mixed >>> 32)) * 0x9E3779B97F4A7C15L) >>> 32);
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return this == other || (other instanceof LuaString that && Arrays.equals(bytes, that.bytes));
  }

  @Override
  public int compareTo(LuaString other) {
    return Arrays.compareUnsigned(bytes, other.bytes);
  }

  /** One char for each byte (ISO 8859-1). */
  @Override
  public String toString() {
    return new String(bytes, ISO_8859_1);
  }
}
