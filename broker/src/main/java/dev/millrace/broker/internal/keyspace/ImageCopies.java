package dev.millrace.broker.internal.keyspace;

import dev.millrace.broker.internal.types.Value;
import java.util.IdentityHashMap;

/**
 * Estimates what is copied on write while an image lives, since the image keeps each original. Only
 * the engine's holder may call.
 *
 * <p>A chunk is copied for an image once, but the chunks themselves cannot tell that from a copy
 * for a savepoint. So each change is taken to meet a new chunk, until all that its value could copy
 * has been counted.
 */
final class ImageCopies {
  /** The chunks at both ends, which are all that adding and removing there ever copies. */
  private static final long FIRST_CHANGE_BYTES = 2L * Value.CHUNK_BYTES;

  private final Changes changes;

  /** The large values that have changed, by the array of their key, which a fork inherits. */
  private IdentityHashMap<byte[], Remainder> values = new IdentityHashMap<>(0);

  private Remainder keyTables = new Remainder(0);
  private int firstGenerationAfter;

  /** What a structure still shares with the image. */
  private static final class Remainder {
    long bytes;

    Remainder(long bytes) {
      this.bytes = bytes;
    }
  }

  ImageCopies(Changes changes) {
    this.changes = changes;
  }

  /** Starts anew for an image of all that is there now. */
  void begin(long keyTableBytes) {
    values = new IdentityHashMap<>();
    keyTables = new Remainder(keyTableBytes);
    firstGenerationAfter = changes.generation();
  }

  /** Notes that a fork takes this entry's place. */
  void noteFork(Entry entry) {
    if (changes.hasImage() && entry.generation - firstGenerationAfter < 0) {
      long bytes = entry.heapBytes() - entry.value.heapBytes() + entry.value.copyableBytes();
      changes.releasedBytes += Math.min(bytes, FIRST_CHANGE_BYTES);
      if (bytes > FIRST_CHANGE_BYTES) {
        values.put(entry.key(), new Remainder(bytes - FIRST_CHANGE_BYTES));
      }
    }
  }

  /** Notes a change to a value that may copy this much of it. */
  void noteChange(Entry entry, long bytes) {
    if (values.isEmpty()) {
      return;
    }
    if (!changes.hasImage()) {
      values = new IdentityHashMap<>(0);
      return;
    }
    Remainder remainder = values.get(entry.key());
    if (remainder != null) {
      count(remainder, bytes);
    }
  }

  void noteKeyTableChange() {
    if (keyTables.bytes > 0 && changes.hasImage()) {
      count(keyTables, Value.CHUNK_BYTES);
    }
  }

  private void count(Remainder remainder, long mostBytes) {
    long bytes = Math.min(remainder.bytes, mostBytes);
    remainder.bytes -= bytes;
    changes.releasedBytes += bytes;
    if (bytes > 0 && changes.savepoint != null) {
      changes.savepoint.onRollBack(() -> remainder.bytes += bytes, 0);
    }
  }
}
