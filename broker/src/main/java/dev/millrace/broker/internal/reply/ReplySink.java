package dev.millrace.broker.internal.reply;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import org.jspecify.annotations.Nullable;

/**
 * Receives a reply piece by piece. An aggregate's header is followed by exactly its elements.
 *
 * <p>Handlers write RESP3 shapes, and a sink that speaks RESP2 flattens them as Redis does. A
 * {@code String} here holds one byte in each char (ISO-8859-1), so users' bytes pass through
 * unchanged. Only the thread that holds the engine may call.
 */
public interface ReplySink extends BulkSink {
  /** For the few replies whose nesting differs between the protocols. */
  boolean isResp3();

  /** A status line. Line breaks in it become spaces. */
  void simple(String text);

  /** An error line that starts with its code, such as {@code ERR}. Line breaks become spaces. */
  void error(String text);

  void integer(long value);

  default void bulk(String text) {
    bulk(text.getBytes(ISO_8859_1));
  }

  default void bulkOrNull(byte @Nullable [] bytes) {
    if (bytes == null) {
      nullBulk();
    } else {
      bulk(bytes);
    }
  }

  default void ok() {
    simple("OK");
  }

  void nullBulk();

  void nullArray();

  /** A bulk string in RESP2. */
  void doubleValue(double value);

  /** A finite number whose text has more digits than a double keeps. */
  default void doubleText(byte[] text) {
    doubleValue(Double.parseDouble(new String(text, ISO_8859_1)));
  }

  /** The integer 1 or 0 in RESP2. */
  void bool(boolean value);

  /** A bulk string in RESP2. */
  void bigNumber(byte[] digits);

  /** Text in a three-letter format such as {@code txt}; a bulk string in RESP2. */
  void verbatim(String format, byte[] text);

  /** An array of twice the length in RESP2. */
  void map(int pairs);

  /** An array in RESP2. */
  void set(int elements);

  /** An out-of-band message; an array in RESP2. */
  void push(int elements);
}
