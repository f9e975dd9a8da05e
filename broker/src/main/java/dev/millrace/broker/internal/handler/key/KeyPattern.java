package dev.millrace.broker.internal.handler.key;

import dev.millrace.broker.internal.bytes.Bytes;
import dev.millrace.broker.internal.command.Call;
import dev.millrace.broker.internal.handler.hash.LiveHash;
import dev.millrace.broker.internal.types.HashValue;
import dev.millrace.broker.internal.types.StringValue;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * What follows {@code BY} or {@code GET} in a {@code SORT}: a key whose first star stands for an
 * element, perhaps with {@code ->field} after it, or {@code #} for the element itself.
 */
final class KeyPattern {
  static final KeyPattern ELEMENT = new KeyPattern("#");

  private static final String ARROW = "->";

  private final byte[] pattern;
  private final boolean isElement;
  private final int star;
  private final int keyEnd;
  private final byte @Nullable [] field;

  KeyPattern(String text) {
    pattern = Bytes.of(text);
    isElement = text.equals("#");
    star = text.indexOf('*');
    int arrow = text.indexOf(ARROW, star);
    boolean hasField = arrow >= 0 && arrow + ARROW.length() < text.length();
    keyEnd = hasField ? arrow : text.length();
    field = hasField ? Bytes.of(text.substring(arrow + ARROW.length())) : null;
  }

  boolean hasStar() {
    return star >= 0;
  }

  /** The string that this names for an element, or null if that is missing or of another type. */
  byte @Nullable [] lookUp(Call call, byte[] element) {
    if (!hasStar()) {
      return isElement ? element : null;
    }
    byte[] key = Arrays.copyOf(pattern, keyEnd - 1 + element.length);
    System.arraycopy(element, 0, key, star, element.length);
    System.arraycopy(pattern, star + 1, key, star + element.length, keyEnd - star - 1);
    if (field == null) {
      StringValue string = call.db().readIf(key, StringValue.TYPE);
      return string == null ? null : string.toBytes();
    }
    return new LiveHash(call, call.db().readIf(key, HashValue.TYPE)).get(field);
  }
}
