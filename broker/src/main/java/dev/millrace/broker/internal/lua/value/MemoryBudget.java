package dev.millrace.broker.internal.lua.value;

import java.lang.ref.WeakReference;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ThreadLocalRandom;
import org.jspecify.annotations.Nullable;

/**
 * Bounds the memory that one run keeps alive. Only the thread running the script may call it.
 *
 * <p>A script's roots are JVM locals, which cannot be walked, so the garbage collector is asked
 * instead. Allocations are sampled at random, by size, into weak references. Those that outlive a
 * collection estimate the live bytes. A young collection leaves old garbage behind, so a run is
 * refused only after a full one has confirmed the estimate. That pause falls only on a run which
 * seems to be well over its budget, or about to fill the heap.
 */
public final class MemoryBudget {
  private static final int MEAN_SAMPLE_GAP_BYTES = 64 << 10;
  private static final long STRING_OVERHEAD_BYTES = 40;

  private final long limitBytes;
  private long bytesUntilSample = MEAN_SAMPLE_GAP_BYTES;
  private final List<Sample> samples = new ArrayList<>();
  private long sampledBytes;
  private long chargedBytes;
  private @Nullable WeakReference<Object> clearedByNextCollection;

  public MemoryBudget(long limitBytes) {
    this.limitBytes = limitBytes;
  }

  /** Counts bytes that stay in use for as long as {@code owner} is reachable. */
  public void charge(Object owner, long bytes) {
    chargedBytes += bytes;
    bytesUntilSample -= bytes;
    if (bytesUntilSample < 0) {
      sample(owner);
    }
  }

  /** Throws if an allocation of this size should not even be tried. */
  public void require(long bytes) {
    if (bytes > MEAN_SAMPLE_GAP_BYTES) {
      check(bytes);
    }
  }

  /** A new array for the bytes of a string, counted. */
  public byte[] allocate(long length) {
    if (length > LuaString.MAX_LENGTH) {
      throw LuaError.outOfMemory();
    }
    require(length);
    byte[] bytes = new byte[(int) length];
    charge(bytes, length + STRING_OVERHEAD_BYTES);
    return bytes;
  }

  /** A new, counted string that holds a copy of the range. */
  public LuaString copy(byte[] source, int from, int to) {
    byte[] bytes = allocate(to - from);
    System.arraycopy(source, from, bytes, 0, bytes.length);
    return LuaString.wrap(bytes);
  }

  /** Counts a string that has just been made, and returns it. */
  public LuaString charged(LuaString fresh) {
    charge(fresh, fresh.length() + STRING_OVERHEAD_BYTES);
    return fresh;
  }

  /** Roughly what the run has allocated and the collector has not yet freed. */
  public long estimatedBytes() {
    return sampledBytes;
  }

  /** All that the run has been charged, freed or not. */
  public long chargedBytes() {
    return chargedBytes;
  }

  private void sample(Object owner) {
    long gaps = -bytesUntilSample / MEAN_SAMPLE_GAP_BYTES + 1;
    bytesUntilSample =
        ThreadLocalRandom.current()
            .nextInt(MEAN_SAMPLE_GAP_BYTES / 2, MEAN_SAMPLE_GAP_BYTES * 3 / 2);
    check(0);
    samples.add(new Sample(owner, gaps * MEAN_SAMPLE_GAP_BYTES));
    sampledBytes += gaps * MEAN_SAMPLE_GAP_BYTES;
  }

  private void check(long wantedBytes) {
    if (wantedBytes > limitBytes) {
      throw LuaError.outOfMemory();
    }
    boolean collected = clearedByNextCollection == null || clearedByNextCollection.refersTo(null);
    if (collected) {
      dropFreedSamples();
    }
    long neededBytes = sampledBytes + wantedBytes;
    // The margin keeps a run that stays just within its budget from forcing one pause after
    // another.
    if (neededBytes - neededBytes / 5 > limitBytes
        && (collected || neededBytes > freeHeapBytes())) {
      System.gc();
      dropFreedSamples();
      if (sampledBytes + wantedBytes > limitBytes) {
        throw LuaError.outOfMemory();
      }
    }
  }

  private void dropFreedSamples() {
    samples.removeIf(sample -> sample.refersTo(null));
    sampledBytes = 0;
    for (Sample sample : samples) {
      sampledBytes += sample.bytes;
    }
    clearedByNextCollection = new WeakReference<>(new Object());
  }

  private static long freeHeapBytes() {
    Runtime jvm = Runtime.getRuntime();
    return jvm.maxMemory() - jvm.totalMemory() + jvm.freeMemory();
  }

  private static final class Sample extends WeakReference<Object> {
    final long bytes;

    Sample(Object owner, long bytes) {
      super(owner);
      this.bytes = bytes;
    }
  }
}
