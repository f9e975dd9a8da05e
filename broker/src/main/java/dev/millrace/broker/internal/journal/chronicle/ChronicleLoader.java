package dev.millrace.broker.internal.journal.chronicle;

import java.lang.invoke.MethodHandles;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import net.openhft.chronicle.bytes.BytesUtil;
import net.openhft.chronicle.bytes.MappedBytes;
import net.openhft.chronicle.bytes.PageUtil;
import net.openhft.chronicle.queue.impl.single.SingleChronicleQueue;
import net.openhft.chronicle.queue.impl.single.SingleChronicleQueueBuilder;
import net.openhft.chronicle.wire.BinaryWire;
import net.openhft.chronicle.wire.WireType;
import net.openhft.chronicle.wire.Wires;

/**
 * Initializes Chronicle's classes, which is a quarter of a start, and touches no file. So it can be
 * done on a second thread while the first builds the engine and replays the journal.
 */
public final class ChronicleLoader {
  private ChronicleLoader() {}

  /** Begins on a new thread. The journal's own call of {@link #load} reports any failure. */
  public static void start() {
    var unused =
        CompletableFuture.runAsync(
            ChronicleLoader::load, task -> new Thread(task, "millrace-chronicle-loader").start());
  }

  /**
   * Call it before using Chronicle. It waits for the other thread, because two that initialize
   * these classes at once can deadlock.
   */
  static synchronized void load() {
    ChronicleRuntime.prepare();
    try {
      for (Class<?> type :
          List.of(
              SingleChronicleQueueBuilder.class,
              SingleChronicleQueue.class,
              Wires.class,
              WireType.class,
              PageUtil.class,
              BytesUtil.class,
              BinaryWire.class,
              MappedBytes.class)) {
        MethodHandles.lookup().ensureInitialized(type);
      }
    } catch (IllegalAccessException e) {
      throw new LinkageError("Chronicle's classes are not public", e);
    }
  }
}
