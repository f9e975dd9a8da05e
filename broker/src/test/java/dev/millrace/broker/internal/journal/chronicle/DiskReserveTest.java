package dev.millrace.broker.internal.journal.chronicle;

import static dev.millrace.broker.internal.journal.chronicle.ListEngine.await;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.broker.Broker;
import dev.millrace.broker.BrokerException;
import dev.millrace.broker.Reply;
import dev.millrace.broker.internal.assembly.EngineAssembly;
import dev.millrace.broker.internal.disk.DirectoryUse;
import dev.millrace.broker.internal.disk.Disk;
import dev.millrace.broker.internal.disk.ReserveFile;
import dev.millrace.broker.internal.journal.Journal;
import dev.millrace.broker.internal.journal.SyncPolicy;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A disk that fills refuses producers, and leaves consumers what they need. */
class DiskReserveTest {
  private static final long MB = 1 << 20;
  private static final byte[] PAYLOAD = new byte[20_000];
  private static final String REFUSAL = "MISCONF Errors writing to the AOF file: No space left";

  @TempDir Path directory;
  private Disk disk;
  private Journal journal;
  private Broker broker;

  @AfterEach
  void close() {
    broker.close();
  }

  @Test
  void aBacklogThatFilledTheDiskDrainsAfterARestartAndProducersReturn() {
    open(100 * MB);
    int added = fill();
    assertThat(added * (long) PAYLOAD.length).isBetween(30 * MB, 50 * MB);
    assertThat(journal.diskShortage()).contains("kept for consumers", "free or add disk space");
    broker.call("SAVE");
    assertThat(work(10)).isEqualTo(10);

    restart();
    added += fill();
    assertThat(work(10)).isEqualTo(10);
    broker.call("QUEUE.CLEAN", "jobs", "completed");
    broker.call("SAVE");

    assertThat(work(Integer.MAX_VALUE)).isEqualTo(added - 20);
    await(this::add);
  }

  @Test
  void completedJobsDoNotTakeThePlaceOfTheBacklog() {
    open(32 * MB);
    int added = fill();
    assertThat(work(Integer.MAX_VALUE)).isEqualTo(added);
    awaitAdded(added * 3 / 4);
  }

  @Test
  void aFlushFreesTheDiskByItself() {
    open(32 * MB);
    int added = fill();
    restart();
    broker.call("FLUSHALL");
    awaitAdded(added * 3 / 4);
    broker.call("FLUSHALL");
    broker.call("SAVE");
  }

  @Test
  void consumersAndSnapshotsGoOnWhenAnotherProgramFillsTheDisk() {
    SmallDisk small = open(100 * MB);
    for (int i = 0; i < 500; i++) {
      assertThat(add()).isTrue();
    }
    await(() -> reserveFileBytes() > 19 * MB);
    small.fillUpTo(0);
    int added = 500 + fill();

    broker.close();
    small.fillUpTo(0);
    restart();
    assertThat(work(100)).isEqualTo(100);
    broker.call("SAVE");
    assertThat(work(Integer.MAX_VALUE)).isEqualTo(added - 100);

    small.removeForeignFiles();
    await(this::add);
  }

  @Test
  void writesThatDoNotGrowTheDataNeverUseTheReserveUp() {
    open(32 * MB);
    broker.call("SET", "register", PAYLOAD);
    fill();
    for (int i = 0; i < 2000; i++) {
      broker.call("SET", "register", PAYLOAD);
    }
    assertThat(journal.status().lastSnapshotFailed()).isFalse();
    assertThat(work(1)).isOne();
  }

  @Test
  void aSnapshotThatCannotFitGivesWayAndIsTakenOnceTheDataHasShrunk() throws IOException {
    SmallDisk small = open(64 * MB);
    int added = fill();
    broker.close();
    small.delete(directory.resolve(DirectoryUse.JOURNAL).resolve(ReserveFile.NAME));
    small.fillUpTo(6 * MB);
    restart();

    assertThatThrownBy(() -> broker.call("SAVE")).hasMessageContaining("snapshot failed");
    assertThat(journal.writeRefusal()).isNull();
    assertThat(work(Integer.MAX_VALUE)).isEqualTo(added);
    await(this::add);
  }

  @Test
  void theReserveFollowsTheDataAndNotTheSizeOfTheDisk() {
    SmallDisk huge = new SmallDisk(100L << 40);
    huge.fillUpTo(50 * MB);
    disk = huge;
    start();
    for (int i = 0; i < 100; i++) {
      assertThat(add()).isTrue();
    }
    huge.removeForeignFiles();
    await(() -> reserveFileBytes() > 9 * MB);
    assertThat(huge.usedBytes()).isLessThan(20 * MB);
    assertThat(journal.status().snapshotCount()).isZero();
  }

  @Test
  void aSaveWaitsForASnapshotThatBeganByItself() {
    FaultyDisk faulty = new FaultyDisk();
    disk = faulty;
    start();
    CompletableFuture<Boolean> held = new CompletableFuture<>();
    CompletableFuture<Boolean> released = new CompletableFuture<>();
    faulty.hook =
        (operation, path) -> {
          if (operation == FaultyDisk.Operation.FORCE && path.endsWith("draft")) {
            held.complete(true);
            released.join();
          }
        };
    CompletableFuture<Reply> saved;
    try {
      journal.startSnapshot();
      held.join();
      broker.call("SET", "late", "write");
      saved = broker.connect().callAsync("SAVE");
    } finally {
      released.complete(true);
    }
    assertThat(saved.join().asString()).isEqualTo("OK");
    assertThat(journal.status().snapshotCount()).isEqualTo(2);
    assertThat(journal.status().logBytes()).isZero();
  }

  private SmallDisk open(long totalBytes) {
    SmallDisk small = new SmallDisk(totalBytes);
    disk = small;
    start();
    return small;
  }

  private void start() {
    journal = new ChronicleJournal(directory, SyncPolicy.ALWAYS, disk, 63 * MB);
    broker =
        Broker.builder().customize(EngineAssembly.class, parts -> parts.journal(journal)).build();
  }

  private void restart() {
    broker.close();
    start();
  }

  private long reserveFileBytes() {
    return directory.resolve(DirectoryUse.JOURNAL).resolve(ReserveFile.NAME).toFile().length();
  }

  /**
   * Adds jobs until many in a row are refused with no snapshot under way, and counts the others.
   */
  private int fill() {
    int added = 0;
    for (int refused = 0; refused < 200; ) {
      if (add()) {
        added++;
        refused = 0;
      } else {
        await(() -> !journal.status().snapshotRunning());
        refused++;
      }
    }
    return added;
  }

  /** Producers may be refused on the way, until a snapshot has freed the log. */
  private void awaitAdded(int count) {
    for (int i = 0; i < count; i++) {
      await(this::add);
    }
  }

  private boolean add() {
    try {
      broker.call("JOB.ADD", "jobs", PAYLOAD);
      return true;
    } catch (BrokerException e) {
      assertThat(e).hasMessageStartingWith(REFUSAL).hasMessageContaining("kept for consumers");
      return false;
    }
  }

  /** Completes up to so many jobs, and returns how many there were. */
  private int work(int most) {
    int done = 0;
    for (; done < most; done++) {
      List<Reply> taken = broker.call("JOB.TAKE", "jobs").asList();
      if (taken.isEmpty()) {
        break;
      }
      List<Reply> job = taken.get(0).asList();
      broker.call("JOB.DONE", "jobs", job.get(0).asBytes(), job.get(1).asBytes());
    }
    return done;
  }
}
