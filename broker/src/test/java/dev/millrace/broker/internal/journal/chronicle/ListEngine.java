package dev.millrace.broker.internal.journal.chronicle;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.broker.internal.disk.Disk;
import dev.millrace.broker.internal.disk.LocalDisk;
import dev.millrace.broker.internal.journal.Durability;
import dev.millrace.broker.internal.journal.Journal;
import dev.millrace.broker.internal.journal.JournaledState;
import dev.millrace.broker.internal.journal.RecordConsumer;
import dev.millrace.broker.internal.journal.StateImage;
import dev.millrace.broker.internal.journal.SyncPolicy;
import dev.millrace.broker.internal.thread.Vitals;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;

/** A model engine with an open journal. Its state is the list of its records. */
final class ListEngine implements JournaledState, AutoCloseable {
  static final int SEGMENT_BYTES = 256 << 10;

  final Journal journal;
  final AtomicInteger rebuilds = new AtomicInteger();
  final AtomicInteger openImages = new AtomicInteger();
  volatile Runnable beforeImageRecord = () -> {};
  private final List<String> records = new ArrayList<>();

  ListEngine(Path directory) {
    this(directory, SyncPolicy.ALWAYS, new LocalDisk());
  }

  ListEngine(Path directory, SyncPolicy policy, Disk disk) {
    this(new ChronicleJournal(directory, policy, disk, SEGMENT_BYTES));
  }

  ListEngine(Journal journal) {
    this.journal = journal;
    journal.open(this);
  }

  /** What a restart finds. */
  static List<String> recover(Path directory) {
    try (ListEngine engine = new ListEngine(directory)) {
      return engine.records();
    }
  }

  static String text(int seed, int length) {
    byte[] bytes = new byte[length];
    new Random(seed).nextBytes(bytes);
    return new String(bytes, StandardCharsets.ISO_8859_1);
  }

  /** Waits for something that a journal thread will do. The test's timeout bounds it. */
  static void await(BooleanSupplier condition) {
    while (!condition.getAsBoolean()) {
      if (Thread.interrupted()) {
        throw new AssertionError("The condition never held");
      }
      LockSupport.parkNanos(200_000);
    }
  }

  synchronized long append(String record) {
    records.add(record);
    return journal.append(
        (record + "spare").getBytes(StandardCharsets.ISO_8859_1), record.length());
  }

  void commit(String... batch) {
    for (String record : batch) {
      assertThat(settled(append(record))).isEqualTo(Durability.DURABLE);
    }
  }

  Durability settled(long position) {
    CompletableFuture<Durability> outcome = new CompletableFuture<>();
    journal.whenSettled(position, () -> outcome.complete(journal.durability(position)));
    return outcome.orTimeout(1, TimeUnit.MINUTES).join();
  }

  /** Takes a snapshot, and returns whether it succeeded. */
  boolean snapshot() {
    await(journal::startSnapshot);
    await(() -> !journal.status().snapshotRunning());
    return !journal.status().lastSnapshotFailed();
  }

  synchronized List<String> records() {
    return List.copyOf(records);
  }

  synchronized Durability barrier() {
    return journal.durability(journal.readBarrier());
  }

  @Override
  public Vitals vitals() {
    Vitals vitals = new Vitals();
    vitals.onFailure(Throwable::printStackTrace);
    return vitals;
  }

  @Override
  public synchronized void rebuild(Consumer<RecordConsumer> replay) {
    records.clear();
    replay.accept(
        (record, length) ->
            records.add(new String(record, 0, length, StandardCharsets.ISO_8859_1)));
    rebuilds.incrementAndGet();
  }

  @Override
  public synchronized StateImage freeze(Runnable atFreeze) {
    List<String> frozen = records();
    atFreeze.run();
    openImages.incrementAndGet();
    return new StateImage() {
      @Override
      public void writeTo(RecordConsumer out) {
        for (String record : frozen) {
          beforeImageRecord.run();
          out.accept(record.getBytes(StandardCharsets.ISO_8859_1), record.length());
        }
      }

      @Override
      public void close() {
        openImages.decrementAndGet();
      }
    };
  }

  @Override
  public void close() {
    journal.close();
  }
}
