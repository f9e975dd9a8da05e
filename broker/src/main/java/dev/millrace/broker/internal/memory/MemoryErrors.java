package dev.millrace.broker.internal.memory;

import dev.millrace.broker.internal.config.HeapShares;
import dev.millrace.broker.internal.effect.RecordTooLarge;
import org.jspecify.annotations.Nullable;

/**
 * The errors for lack of room. Each begins with Redis's words, which clients match, and goes on to
 * say which limit was met and what to do.
 */
public final class MemoryErrors {
  public static final String MEMORY_FULL =
      "OOM command not allowed when used memory > 'maxmemory'.";

  private static final String NO_GAP =
      "OOM the Java heap has no room in one piece for this step's writes; split the work, or raise -Xmx";

  private MemoryErrors() {}

  static String memoryFull(long limitBytes, boolean chosen, long dataBytes, long snapshotBytes) {
    String limit =
        chosen
            ? "maxmemory (" + size(limitBytes) + ")"
            : "the default limit (" + size(limitBytes) + ", 40% of the Java heap)";
    String remedy = "Work off or delete data, or raise " + (chosen ? "maxmemory." : "-Xmx.");
    if (dataBytes > limitBytes) {
      return MEMORY_FULL + " The data takes " + size(dataBytes) + ", past " + limit + ". " + remedy;
    }
    if (snapshotBytes > 0) {
      return MEMORY_FULL
          + " A snapshot keeps old data alive, which counts against "
          + limit
          + ". Try again when it has ended, or raise -Xmx.";
    }
    return MEMORY_FULL + " This would take the data far past " + limit + ". " + remedy;
  }

  static String diskShort(String shortage) {
    return "MISCONF Errors writing to the AOF file: No space left on device. " + shortage;
  }

  /** The error for a step that this failure has ended, or null if it was no lack of room. */
  public static @Nullable String of(Throwable failure, HeapShares heap) {
    if (failure instanceof RecordTooLarge) {
      return stepTooLarge(heap.stepBytes() / 2);
    }
    // Before Java 21, G1 never moves a large array, so large values can leave no gap for another.
    boolean isFragmented =
        failure instanceof OutOfMemoryError || failure.getCause() instanceof OutOfMemoryError;
    return isFragmented ? NO_GAP : null;
  }

  static String stepTooLarge(long limitBytes) {
    return "OOM the Java heap has room for "
        + size(limitBytes)
        + " of one step's writes; split the work, or raise -Xmx";
  }

  private static String size(long bytes) {
    if (bytes >= 10 << 20) {
      return (bytes >> 20) + " MB";
    }
    return bytes >= 10 << 10 ? (bytes >> 10) + " KB" : bytes + " B";
  }
}
