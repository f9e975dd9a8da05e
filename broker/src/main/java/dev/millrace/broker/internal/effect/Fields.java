package dev.millrace.broker.internal.effect;

import dev.millrace.broker.internal.bytes.Bytes;
import org.jspecify.annotations.Nullable;

/** The stored forms of optional strings and of enums, whose order is therefore fixed. */
public final class Fields {
  private Fields() {}

  public static void putOptional(EffectWriter out, byte @Nullable [] bytes) {
    out.putBoolean(bytes != null);
    if (bytes != null) {
      out.putBytes(bytes);
    }
  }

  public static byte @Nullable [] getOptional(EffectReader in) {
    return in.getBoolean() ? in.getBytes() : null;
  }

  @SuppressWarnings("EnumOrdinal") // Stored enums say so, and grow only at their end.
  public static int code(Enum<?> constant) {
    return constant.ordinal();
  }

  public static <E extends Enum<E>> E getEnum(EffectReader in, E[] constants) {
    return constants[in.getInt()];
  }

  public static long heapBytes(byte @Nullable [] bytes) {
    return bytes == null ? 0 : Bytes.heapBytes(bytes.length);
  }
}
