package dev.millrace.broker.internal.rdb;

import dev.millrace.broker.internal.bytes.Bytes;
import java.util.Arrays;

/** Data that cannot be read or written. The message names the cause, with one byte in each char. */
public final class RdbException extends RuntimeException {
  private static final long serialVersionUID = 1L;
  private static final int QUOTED_BYTES = 128;

  RdbException(String message) {
    super(message);
  }

  static void check(boolean condition, String otherwise) {
    if (!condition) {
      throw new RdbException(otherwise);
    }
  }

  static RdbException unsupported(String what) {
    return new RdbException("Millrace does not support " + what);
  }

  RdbException atKey(int database, byte[] key) {
    String quoted = Bytes.quote(Arrays.copyOf(key, Math.min(key.length, QUOTED_BYTES)));
    return new RdbException("key " + quoted + " in database " + database + ": " + getMessage());
  }
}
