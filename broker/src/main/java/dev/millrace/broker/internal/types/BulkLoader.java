package dev.millrace.broker.internal.types;

import dev.millrace.broker.internal.collection.End;
import dev.millrace.broker.internal.collection.StringRun;
import java.util.function.Consumer;

/**
 * Fills a new value that no key holds yet, and records nothing. It packs the strings side by side
 * and hands them on a run at a time, so a short one needs no array of its own.
 */
public final class BulkLoader {
  private final StringRun staged = new StringRun(null);
  private final int runStrings;
  private final int runBytes;
  private final long runHeapBytes;
  private final Consumer<StringRun> taker;
  private long count;

  /** The taker gets a run once it has reached one of the sizes, and must copy it to keep it. */
  BulkLoader(int runStrings, int runBytes, long runHeapBytes, Consumer<StringRun> taker) {
    this.runStrings = runStrings;
    this.runBytes = runBytes;
    this.runHeapBytes = runHeapBytes;
    this.taker = taker;
  }

  /** Makes room for so many strings that have at most so many bytes together. */
  public void expect(long strings, long bytes) {
    int slots = (int) Math.min(strings, runStrings);
    staged.reserve(slots, (int) Math.min(bytes, slots * 32L));
  }

  /** Adds a string that never changes. */
  public void add(byte[] string) {
    staged.add(End.RIGHT, string);
    handOnIfFull();
  }

  /** Adds a copy of a range. */
  public void add(byte[] bytes, int offset, int length) {
    staged.append(bytes, offset, length);
    handOnIfFull();
  }

  /** The heap taken by strings that the value does not have yet. */
  public long heapBytes() {
    return staged.heapBytes();
  }

  /** Gives the value the rest, and says how many strings were added in all. */
  public long finish() {
    if (staged.size() > 0) {
      taker.accept(staged);
      count += staged.size();
      staged.clear();
    }
    return count;
  }

  private void handOnIfFull() {
    if (staged.size() == runStrings
        || staged.packedBytes() > runBytes
        || staged.heapBytes() > runHeapBytes) {
      finish();
    }
  }
}
