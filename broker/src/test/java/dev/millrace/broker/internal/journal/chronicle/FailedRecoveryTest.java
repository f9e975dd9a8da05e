package dev.millrace.broker.internal.journal.chronicle;

import static dev.millrace.broker.internal.journal.chronicle.ListEngine.await;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.broker.Broker;
import dev.millrace.broker.BrokerException;
import dev.millrace.broker.TestBroker;
import dev.millrace.broker.internal.assembly.EngineAssembly;
import dev.millrace.broker.internal.journal.Journal;
import dev.millrace.broker.internal.journal.SyncPolicy;
import dev.millrace.broker.internal.journal.chronicle.FaultyDisk.Operation;
import dev.millrace.broker.journal.JournalException;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.file.Path;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A force has failed, and something else happens before the journal has recovered. */
class FailedRecoveryTest {
  @TempDir Path directory;
  private final FaultyDisk disk = new FaultyDisk();
  private Journal journal;

  @Test
  void aWriteThatLeavesTheCacheMeanwhileLeavesTheDataToo() {
    try (Broker broker = open()) {
      failAfterAcknowledging(broker, () -> flipInPlace("unforced"));
      disk.heal();
      pushOnceAccepted(broker);
      assertThat(TestBroker.run(broker, "LRANGE l 0 -1")).isEqualTo("[\"on-disk\", \"later\"]");
    }
    assertThat(listAfterARestart()).isEqualTo("[\"on-disk\", \"later\"]");
  }

  @Test
  void damageToAForcedWriteKeepsWritesRefusedUntilItIsGone() throws IOException {
    try (Broker broker = open()) {
      failAfterAcknowledging(broker, () -> flipInPlace("on-disk"));
      await(() -> String.valueOf(journal.writeRefusal()).contains("has no valid record"));
      disk.heal();
      assertThatThrownBy(() -> broker.call("RPUSH", "l", "refused"))
          .isInstanceOf(BrokerException.class)
          .hasMessageStartingWith("MISCONF");
      flipInPlace("On-disk");
      pushOnceAccepted(broker);
    }
    assertThat(listAfterARestart()).isEqualTo("[\"on-disk\", \"unforced\", \"later\"]");
  }

  @Test
  void closingForcesWhatWasAcknowledgedOnceTheDiskWorks() throws IOException {
    try (Broker broker = open()) {
      failAfterAcknowledging(broker, () -> {});
      Thread closer = Thread.currentThread();
      disk.hook =
          (operation, path) -> {
            if (isForceOfASegment(operation, path) && !Thread.currentThread().equals(closer)) {
              throw new IOException("Input/output error");
            }
          };
    }
    // Only a record that is known to be forced counts as damaged, and not as unfinished.
    flipInPlace("unforced");
    assertThatThrownBy(this::listAfterARestart).isInstanceOf(JournalException.class);
    flipInPlace("Unforced");
    assertThat(listAfterARestart()).isEqualTo("[\"on-disk\", \"unforced\"]");
  }

  private Broker open() {
    journal = new ChronicleJournal(directory, SyncPolicy.ALWAYS, disk, ListEngine.SEGMENT_BYTES);
    return Broker.builder()
        .customize(EngineAssembly.class, parts -> parts.journal(journal))
        .build();
  }

  /**
   * Forces one write and acknowledges a second without a force. Forces fail from then on, and the
   * action runs as the first attempt to recover fails.
   */
  private void failAfterAcknowledging(Broker broker, FileAction meanwhile) {
    broker.call("RPUSH", "l", "on-disk");
    broker.call("CONFIG", "SET", "appendfsync", "no");
    CompletableFuture<Boolean> acknowledged = new CompletableFuture<>();
    AtomicInteger failures = new AtomicInteger();
    disk.hook =
        (operation, path) -> {
          if (isForceOfASegment(operation, path)) {
            acknowledged.join();
            if (failures.get() == 1) {
              meanwhile.run();
            }
            failures.incrementAndGet();
            throw new IOException("Input/output error");
          }
        };
    try {
      broker.call("RPUSH", "l", "unforced");
    } finally {
      acknowledged.complete(true);
    }
    // A change of policy causes a force.
    journal.syncPolicy(SyncPolicy.ALWAYS);
    await(() -> failures.get() >= 2);
  }

  private interface FileAction {
    void run() throws IOException;
  }

  private static void pushOnceAccepted(Broker broker) {
    await(() -> !TestBroker.run(broker, "RPUSH l later").startsWith("-"));
  }

  private static boolean isForceOfASegment(Operation operation, Path path) {
    return operation == Operation.FORCE && path.toString().endsWith(".cq4");
  }

  private String listAfterARestart() {
    try (Broker broker = Broker.open(directory)) {
      return TestBroker.run(broker, "LRANGE l 0 -1");
    }
  }

  /** Changes the letter case of the text's first byte, in a file that may be open. */
  private void flipInPlace(String text) throws IOException {
    int offset = StoredFiles.offsetOf(segment(), text);
    try (RandomAccessFile file = new RandomAccessFile(segment().toFile(), "rw")) {
      file.seek(offset);
      file.write(text.charAt(0) ^ ' ');
    }
  }

  private Path segment() {
    return StoredFiles.of(directory).segment(1);
  }
}
