package dev.millrace.broker.internal.bytes;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.HexFormat;

/** Lossless moves between byte strings and {@code String}s that hold one byte in each char. */
public final class Bytes {
  private static final int QUOTED_BYTES = 128;

  @SuppressWarnings("MutablePublicArray") // It has no element to change.
  public static final byte[] EMPTY = {};

  /** Reads and writes eight bytes of an array at once, lowest first. */
  public static final VarHandle LONGS =
      MethodHandles.byteArrayViewVarHandle(long[].class, ByteOrder.LITTLE_ENDIAN);

  private Bytes() {}

  public static byte[] of(String text) {
    return text.getBytes(ISO_8859_1);
  }

  public static String text(byte[] bytes) {
    return new String(bytes, ISO_8859_1);
  }

  /** The start of an argument as Redis quotes it in an error: up to a limit or the first NUL. */
  public static String excerpt(byte[] bytes, int maxLength) {
    int length = 0;
    while (length < bytes.length && length < maxLength && bytes[length] != 0) {
      length++;
    }
    return new String(bytes, 0, length, ISO_8859_1);
  }

  /** As much of an argument as an error quotes. */
  public static String excerpt(byte[] argument) {
    return excerpt(argument, QUOTED_BYTES);
  }

  /**
   * A copy of a range. If that is too long, a copy of its start with a note of its length. No UTF-8
   * character is cut in two.
   */
  public static byte[] abridge(byte[] bytes, int offset, int length, int maxLength) {
    if (length <= maxLength) {
      return Arrays.copyOfRange(bytes, offset, offset + length);
    }
    int kept = characterStart(bytes, offset, offset + maxLength) - offset;
    byte[] note = ("… (" + length + " bytes)").getBytes(UTF_8);
    byte[] copy = Arrays.copyOfRange(bytes, offset, offset + kept + note.length);
    System.arraycopy(note, 0, copy, kept, note.length);
    return copy;
  }

  /** Reads the note at the end of what {@link #abridge} has cut. */
  public static long lengthBeforeAbridging(byte[] abridged) {
    String text = text(abridged);
    return Long.parseLong(text.substring(text.lastIndexOf('(') + 1, text.lastIndexOf(' ')));
  }

  /**
   * Where the UTF-8 character begins that the byte at {@code index} is part of, looking no further
   * back than {@code first}. A byte that is part of none stands for itself.
   */
  public static int characterStart(byte[] bytes, int first, int index) {
    for (int start = index; start >= Math.max(first, index - 3); start--) {
      // A character's first byte has as many leading ones as the character has bytes.
      int leadingOnes = Integer.numberOfLeadingZeros(~bytes[start] << 24);
      if (leadingOnes != 1) {
        return start + leadingOnes > index ? start : index;
      }
    }
    return index;
  }

  /** Whether {@code bytes} spell {@code upperCaseWord} in any ASCII letter case. */
  public static boolean spell(byte[] bytes, String upperCaseWord) {
    if (bytes.length != upperCaseWord.length()) {
      return false;
    }
    for (int i = 0; i < bytes.length; i++) {
      if (toUpperCase(bytes[i]) != upperCaseWord.charAt(i)) {
        return false;
      }
    }
    return true;
  }

  /** As {@code System.arraycopy} between two arrays, whose call costs more than a few bytes do. */
  public static void copy(byte[] source, int from, byte[] target, int to, int length) {
    if (length >= Long.BYTES && length <= 4 * Long.BYTES) {
      int last = length - Long.BYTES;
      LONGS.set(target, to, (long) LONGS.get(source, from));
      LONGS.set(target, to + last, (long) LONGS.get(source, from + last));
      if (last > Long.BYTES) {
        LONGS.set(target, to + Long.BYTES, (long) LONGS.get(source, from + Long.BYTES));
        LONGS.set(
            target, to + last - Long.BYTES, (long) LONGS.get(source, from + last - Long.BYTES));
      }
    } else if (length < Long.BYTES) {
      for (int i = 0; i < length; i++) {
        target[to + i] = source[from + i];
      }
    } else {
      System.arraycopy(source, from, target, to, length);
    }
  }

  public static boolean startsWith(byte[] bytes, byte[] prefix) {
    return Arrays.equals(bytes, 0, Math.min(bytes.length, prefix.length), prefix, 0, prefix.length);
  }

  public static int toUpperCase(byte letter) {
    return letter >= 'a' && letter <= 'z' ? letter - ('a' - 'A') : letter & 0xFF;
  }

  /** The heap that a byte array of this length takes, with its header and padding. */
  public static long heapBytes(int length) {
    return Heap.withRegionWaste((length + 23L) & ~7L);
  }

  /** In double quotes and printable ASCII, with the escapes that redis-cli and redis.conf use. */
  public static String quote(byte[] bytes) {
    StringBuilder text = new StringBuilder("\"");
    for (byte letter : bytes) {
      int escape = "\\\"\n\r\t\007\b".indexOf(letter);
      if (escape >= 0) {
        text.append('\\').append("\\\"nrtab".charAt(escape));
      } else if (letter >= ' ' && letter <= '~') {
        text.append((char) letter);
      } else {
        text.append("\\x").append(HexFormat.of().toHexDigits(letter));
      }
    }
    return text.append('"').toString();
  }
}
