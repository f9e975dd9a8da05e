package dev.millrace.server.main;

import com.sun.management.HotSpotDiagnosticMXBean;
import dev.millrace.broker.internal.config.Directives;
import dev.millrace.broker.internal.engine.Engine;
import dev.millrace.broker.internal.journal.JournalStatus;
import java.lang.management.GarbageCollectorMXBean;
import java.lang.management.ManagementFactory;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;

/**
 * Gives memory back to the system after a burst. The JVM shrinks its heap only in a collection of
 * the whole heap, which an idle program never causes. {@link TrimRule} says when one is due.
 */
final class IdleTrimmer implements AutoCloseable {
  private static final long LOOK_SECONDS = 10;

  /** Up to this much data, a full collection or a snapshot takes some tens of milliseconds. */
  private static final long LITTLE_DATA_BYTES = 32 << 20;

  /** A full collection also takes longer the larger the heap is, however empty. */
  private static final long SMALL_HEAP_BYTES = 1 << 30;

  private static final long LONG_LOG_BYTES = 8 << 20;

  private final Engine engine;
  private final TrimRule rule = new TrimRule();
  private final ScheduledExecutorService thread =
      Executors.newSingleThreadScheduledExecutor(task -> new Thread(task, "millrace-trim"));

  /** The JVM's options as they were, while the heap is being shrunk. */
  private final Map<String, String> replacedOptions = new HashMap<>();

  IdleTrimmer(Engine engine) {
    this.engine = engine;
    var unused =
        thread.scheduleWithFixedDelay(this::look, LOOK_SECONDS, LOOK_SECONDS, TimeUnit.SECONDS);
  }

  private void look() {
    try {
      long dataBytes =
          engine.whenIdle(() -> engine.memory().usedBytes() + engine.clientMemory().totalBytes());
      boolean isLittle = dataBytes <= LITTLE_DATA_BYTES;
      if (!replacedOptions.isEmpty()) {
        endShrinking(isLittle);
      } else if (rule.isDue(collections(), heapBytes(), dataBytes)) {
        beginShrinking(isLittle);
      }
      if (isLittle && rule.isQuiet()) {
        engine.run(() -> replaceLongLog(dataBytes));
      }
    } catch (OutOfMemoryError e) {
      // A full heap has nothing to give back, and the next look must still happen.
    }
  }

  /**
   * G1's periodic collection runs beside the program, and shrinks the heap. It is on only until the
   * next look, or else an idle server would mark its heap for ever. G1 skips a turn that follows
   * any other collection, so there must be time for two turns.
   */
  private void beginShrinking(boolean dataIsLittle) {
    setOption("G1PeriodicGCInterval", Long.toString(TimeUnit.SECONDS.toMillis(LOOK_SECONDS) / 2));
    if (dataIsLittle) {
      setOption("MaxHeapFreeRatio", options().getVMOption("MinHeapFreeRatio").getValue());
    }
  }

  /** Only a full collection moves scattered survivors together, but it stops the program. */
  private void endShrinking(boolean dataIsLittle) {
    if (dataIsLittle && heapBytes() <= SMALL_HEAP_BYTES) {
      System.gc();
    }
    replacedOptions.forEach(options()::setVMOption);
    replacedOptions.clear();
    rule.noteHeap(heapBytes());
  }

  private void setOption(String name, String value) {
    replacedOptions.put(name, options().getVMOption(name).getValue());
    options().setVMOption(name, value);
  }

  /** The segment that is being written is mapped, and counts as resident until it is replaced. */
  private void replaceLongLog(long dataBytes) {
    JournalStatus journal = engine.journal().status();
    if (engine.settings().get(Directives.AUTO_AOF_REWRITE_PERCENTAGE) > 0
        && journal.logBytes() > Math.max(LONG_LOG_BYTES, dataBytes)
        && !journal.lastSnapshotFailed()) {
      engine.journal().startSnapshot();
    }
  }

  private static long heapBytes() {
    return Runtime.getRuntime().totalMemory();
  }

  private static HotSpotDiagnosticMXBean options() {
    return ManagementFactory.getPlatformMXBean(HotSpotDiagnosticMXBean.class);
  }

  private static long collections() {
    return ManagementFactory.getGarbageCollectorMXBeans().stream()
        .mapToLong(GarbageCollectorMXBean::getCollectionCount)
        .sum();
  }

  @Override
  public void close() {
    thread.shutdown();
  }
}
