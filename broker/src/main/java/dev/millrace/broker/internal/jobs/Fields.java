package dev.millrace.broker.internal.jobs;

import dev.millrace.broker.internal.bytes.Bytes;
import dev.millrace.broker.internal.effect.EffectReader;
import dev.millrace.broker.internal.effect.EffectWriter;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** The stored forms of optional strings and of enums, whose order is therefore fixed. */
final class Fields {
  private Fields() {}

  static void putOptional(EffectWriter out, byte @Nullable [] bytes) {
    out.putBoolean(bytes != null);
    if (bytes != null) {
      out.putBytes(bytes);
    }
  }

  static byte @Nullable [] getOptional(EffectReader in) {
    return in.getBoolean() ? in.getBytes() : null;
  }

  @SuppressWarnings("EnumOrdinal") // Stored enums say so, and grow only at their end.
  static int code(Enum<?> constant) {
    return constant.ordinal();
  }

  static <E extends Enum<E>> E getEnum(EffectReader in, E[] constants) {
    return constants[in.getInt()];
  }

  static long heapBytes(byte @Nullable [] bytes) {
    return bytes == null ? 0 : Bytes.heapBytes(bytes.length);
  }

  /** A constant as commands spell it, such as {@code waiting-children}. */
  static String label(Enum<?> constant) {
    return constant.name().toLowerCase(Locale.ROOT).replace('_', '-');
  }
}
