package dev.millrace.broker.internal.journal.chronicle;

import static dev.millrace.broker.internal.journal.chronicle.ListEngine.await;
import static dev.millrace.broker.internal.journal.chronicle.ListEngine.recover;
import static dev.millrace.broker.internal.journal.chronicle.ListEngine.text;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.broker.internal.journal.Durability;
import dev.millrace.broker.internal.journal.SyncPolicy;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import net.openhft.chronicle.queue.ChronicleQueue;
import net.openhft.chronicle.queue.ExcerptTailer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class ChronicleJournalTest {
  @TempDir Path directory;
  private final FaultyDisk disk = new FaultyDisk();

  @ParameterizedTest
  @EnumSource
  void recordsOfEverySizeComeBack(SyncPolicy policy) {
    int part = 128 << 10;
    String[] records =
        IntStream.of(0, 1, 2, 3, 4, 50, part - 1, part, part + 1, 2 * part, 3_000_000, 7)
            .mapToObj(length -> text(length, length))
            .toArray(String[]::new);
    try (ListEngine engine = new ListEngine(directory, policy, disk)) {
      engine.commit(records);
    }
    assertThat(recover(directory)).containsExactly(records);
  }

  @Test
  void anInterruptedThreadCanOpenAppendBeyondOneMappingAndClose() {
    String huge = text(1, 1_000_003).repeat(90);
    Thread.currentThread().interrupt();
    try (ListEngine engine = new ListEngine(new ChronicleJournal(directory, SyncPolicy.NO))) {
      engine.journal.snapshotThreshold(0, 0);
      engine.commit(huge, "after");
    } finally {
      assertThat(Thread.interrupted()).isTrue();
    }
    assertThat(recover(directory).equals(List.of(huge, "after"))).isTrue();
  }

  @Test
  void manyThreadsAppendAcrossRotationsAndSnapshots() {
    List<String> written;
    try (ListEngine engine = new ListEngine(directory)) {
      engine.journal.snapshotThreshold(500_000, 50);
      IntStream.range(0, 4)
          .mapToObj(
              thread ->
                  CompletableFuture.runAsync(
                      () -> IntStream.range(0, 100).forEach(i -> engine.commit(text(i, 9000))),
                      task -> new Thread(task).start()))
          .toList()
          .forEach(CompletableFuture::join);
      await(() -> engine.journal.status().snapshotCount() > 0);
      written = engine.records();
    }
    assertThat(recover(directory)).hasSize(400).isEqualTo(written);
  }

  @Test
  void segmentsRotateBySize() throws IOException {
    List<String> written;
    try (ListEngine engine = new ListEngine(directory)) {
      for (int i = 0; !Files.exists(StoredFiles.of(directory).segment(4)); i++) {
        engine.commit(text(i, 30_000));
      }
      written = engine.records();
    }
    assertThat(StoredFiles.of(directory).segmentNumbers()).startsWith(1L, 2L, 3L);
    assertThat(recover(directory)).isEqualTo(written);
  }

  @Test
  void underAlwaysNothingIsDurableBeforeItIsForced() {
    try (ListEngine engine = new ListEngine(directory, SyncPolicy.ALWAYS, disk)) {
      assertThat(engine.barrier()).isEqualTo(Durability.DURABLE);
      CompletableFuture<Void> gate = disk.holdForces();
      long position = engine.append("a");
      Durability record = engine.journal.durability(position);
      Durability barrier = engine.barrier();
      gate.complete(null);
      assertThat(List.of(record, barrier)).containsOnly(Durability.PENDING);
      assertThat(engine.settled(position)).isEqualTo(Durability.DURABLE);
    }
  }

  @Test
  void aRecordThatNobodyWaitsForIsForcedToo() {
    try (ListEngine engine = new ListEngine(directory, SyncPolicy.ALWAYS, disk)) {
      for (String record : List.of("a", "b", "c")) {
        long position = engine.append(record);
        await(() -> engine.journal.durability(position) != Durability.PENDING);
        assertThat(engine.journal.durability(position)).isEqualTo(Durability.DURABLE);
      }
    }
  }

  @Test
  void aCallerLeavesALargeForceToTheSyncThread() {
    try (ListEngine engine = new ListEngine(directory, SyncPolicy.ALWAYS, disk)) {
      Thread caller = Thread.currentThread();
      long position = engine.append(text(1, 300_000));
      disk.hook = (operation, path) -> assertThat(Thread.currentThread()).isNotEqualTo(caller);
      engine.journal.forceIfQuick();
      disk.heal();
      assertThat(engine.settled(position)).isEqualTo(Durability.DURABLE);
    }
  }

  @Test
  void commitsThatWaitTogetherShareAForce() {
    try (ListEngine engine = new ListEngine(directory, SyncPolicy.ALWAYS, disk)) {
      CompletableFuture<Void> gate = disk.holdForces();
      FaultyDisk.Hook hold = disk.hook;
      AtomicInteger forces = new AtomicInteger();
      disk.hook =
          (operation, path) -> {
            if (operation == FaultyDisk.Operation.FORCE && path.toString().endsWith(".cq4")) {
              forces.incrementAndGet();
            }
            hold.before(operation, path);
          };
      long last = IntStream.range(0, 100).mapToLong(i -> engine.append("a")).max().orElseThrow();
      gate.complete(null);
      assertThat(engine.settled(last)).isEqualTo(Durability.DURABLE);
      assertThat(forces.get()).isBetween(1, 2);
    }
  }

  @Test
  void everysecAcknowledgesAtOnceAndForcesLater() {
    try (ListEngine engine = new ListEngine(directory, SyncPolicy.EVERYSEC, disk)) {
      assertThat(engine.journal.durability(engine.append("a"))).isEqualTo(Durability.DURABLE);
      await(() -> engine.journal.status().unsyncedBytes() == 0);
    }
  }

  @Test
  void leavingAlwaysSettlesWhatWasPending() {
    try (ListEngine engine = new ListEngine(directory, SyncPolicy.ALWAYS, disk)) {
      CompletableFuture<Void> gate = disk.holdForces();
      engine.append("a");
      long position = engine.append("b");
      engine.journal.syncPolicy(SyncPolicy.NO);
      gate.complete(null);
      assertThat(engine.settled(position)).isEqualTo(Durability.DURABLE);
    }
  }

  @Test
  void aFullBacklogHoldsAWriterButNotForEver() {
    try (ListEngine engine = new ListEngine(directory, SyncPolicy.NO, disk)) {
      CompletableFuture<Void> gate = disk.holdForces();
      try {
        engine.append(text(1, 5 * ListEngine.SEGMENT_BYTES));
        Thread writer =
            new Thread(
                () -> {
                  while (!gate.isDone()) {
                    engine.journal.awaitCapacity();
                  }
                });
        writer.start();
        await(() -> writer.getState() == Thread.State.TIMED_WAITING);
        engine.journal.awaitCapacity();
        assertThat(engine.journal.status().unsyncedBytes()).isPositive();
      } finally {
        gate.complete(null);
      }
      await(() -> engine.journal.status().unsyncedBytes() == 0);
    }
  }

  @Test
  void restartsDoNotPileUpFiles() throws IOException {
    for (int i = 0; i < 3; i++) {
      assertThat(recover(directory)).isEmpty();
    }
    assertThat(StoredFiles.of(directory).segmentNumbers()).hasSize(1);
    for (int i = 0; i < 20; i++) {
      try (ListEngine engine = new ListEngine(directory)) {
        engine.commit("record " + i);
        await(() -> !engine.journal.status().snapshotRunning());
      }
    }
    assertThat(StoredFiles.of(directory).segmentNumbers()).hasSizeLessThan(6);
    assertThat(recover(directory)).hasSize(20);
  }

  @Test
  void chronicleCanReadASegment() {
    try (ListEngine engine = new ListEngine(directory)) {
      engine.commit("hello");
    }
    List<String> documents = new ArrayList<>();
    try (ChronicleQueue queue =
            ChronicleQueue.singleBuilder(StoredFiles.of(directory).segmentDirectory(1))
                .readOnly(true)
                .build();
        ExcerptTailer tailer = queue.createTailer()) {
      for (int i = 0; i < 4; i++) {
        tailer.readBytes(bytes -> documents.add(bytes.toString()));
      }
    }
    assertThat(documents).hasSize(3).last().asString().endsWith("hello");
  }

  @Test
  @EnabledOnOs(OS.LINUX)
  void closeLeavesNoThreadMappingOrDescriptor() throws IOException {
    Set<Thread> before = Thread.getAllStackTraces().keySet();
    ListEngine engine = new ListEngine(directory);
    engine.commit(text(1, 200_000), text(2, 200_000));
    assertThat(engine.snapshot()).isTrue();
    engine.commit(text(3, 200_000), text(4, 200_000));
    engine.close();
    engine.close();

    assertThat(Thread.getAllStackTraces().keySet())
        .filteredOn(thread -> !before.contains(thread))
        .extracting(Thread::getName)
        .noneMatch(name -> name.contains("millrace-journal") || name.contains("~"));
    assertThat(Files.readString(Path.of("/proc/self/maps"))).doesNotContain(directory.toString());
    for (var descriptor : Objects.requireNonNull(Path.of("/proc/self/fd").toFile().listFiles())) {
      assertThat(descriptor.getCanonicalPath()).doesNotContain(directory.toString());
    }
    assertThat(engine.journal.writeRefusal()).isEqualTo("the journal is closed");
    assertThat(engine.settled(engine.append("late"))).isEqualTo(Durability.LOST);
  }
}
