package dev.millrace.broker.internal.reply;

import java.util.Collection;

/** The part of a {@link ReplySink} that an array of byte strings needs. */
public interface BulkSink {
  void array(int elements);

  /** A byte string that may change after this call, so a sink that keeps it must copy it. */
  void bulk(byte[] bytes, int offset, int length);

  /** A byte string that never changes, so a sink may keep the array. */
  default void bulk(byte[] bytes) {
    bulk(bytes, 0, bytes.length);
  }

  /** Whether {@link #sharedBulk} would keep the array for so many bytes, and not copy them. */
  default boolean keepsRangeOf(int length) {
    return false;
  }

  /** A range of an array that never changes, so a sink may keep the array. */
  default void sharedBulk(byte[] bytes, int offset, int length) {
    bulk(bytes, offset, length);
  }

  /** An array of byte strings that never change. */
  default void bulks(Collection<byte[]> elements) {
    array(elements.size());
    for (byte[] element : elements) {
      bulk(element);
    }
  }
}
