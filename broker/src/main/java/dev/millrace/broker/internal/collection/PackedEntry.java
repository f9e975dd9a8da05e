package dev.millrace.broker.internal.collection;

import java.util.Arrays;

/**
 * A short key and value in one array: the key's length, the key, then the value. As an entry of a
 * {@link ByteTable} it saves two object headers and a cache miss over a {@link Keyed}.
 */
public final class PackedEntry {
  /** Where the key starts. */
  public static final int KEY_OFFSET = 1;

  private static final int MAX_KEY_BYTES = 0x7F;

  /** Shares the first byte with the key's length. */
  private static final int MARK = 0x80;

  /** Beyond this, copying the value costs more than the headers save. */
  private static final int MAX_VALUE_BYTES = 1024;

  private PackedEntry() {}

  public static boolean fits(byte[] key, int valueLength) {
    return key.length <= MAX_KEY_BYTES && valueLength <= MAX_VALUE_BYTES;
  }

  public static byte[] of(byte[] key, byte[] value) {
    byte[] packed = new byte[KEY_OFFSET + key.length + value.length];
    packed[0] = (byte) key.length;
    System.arraycopy(key, 0, packed, KEY_OFFSET, key.length);
    System.arraycopy(value, 0, packed, KEY_OFFSET + key.length, value.length);
    return packed;
  }

  /** An entry whose value its table's owner reads in another way. The caller fills that in. */
  public static byte[] marked(byte[] key, int valueLength) {
    byte[] packed = of(key, new byte[valueLength]);
    packed[0] |= (byte) MARK;
    return packed;
  }

  public static boolean isMarked(byte[] packed) {
    return (packed[0] & MARK) != 0;
  }

  public static int keyLength(byte[] packed) {
    return packed[0] & MAX_KEY_BYTES;
  }

  public static int valueOffset(byte[] packed) {
    return KEY_OFFSET + keyLength(packed);
  }

  public static int valueLength(byte[] packed) {
    return packed.length - valueOffset(packed);
  }

  public static boolean hasKey(byte[] packed, byte[] key) {
    return Arrays.equals(packed, KEY_OFFSET, valueOffset(packed), key, 0, key.length);
  }

  /** The key of any table entry. A packed one's is copied out. */
  public static byte[] keyOf(Object entry) {
    return entry instanceof byte[] packed
        ? Arrays.copyOfRange(packed, KEY_OFFSET, valueOffset(packed))
        : ((Keyed) entry).key();
  }
}
