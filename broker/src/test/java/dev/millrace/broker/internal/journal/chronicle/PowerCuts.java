package dev.millrace.broker.internal.journal.chronicle;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.broker.internal.disk.blocks.CheckedBlocks;
import dev.millrace.broker.internal.journal.Durability;
import dev.millrace.broker.internal.journal.Journal;
import dev.millrace.broker.internal.journal.SyncPolicy;
import dev.millrace.broker.internal.thread.Vitals;
import dev.millrace.broker.journal.JournalException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.BiPredicate;

/**
 * The history of one data directory, through several boots of its machine. In each boot, processes
 * recover, append, rotate, spill and take snapshots until they stop or are killed. Between any two
 * file operations or appends, the power may be cut. Each cut is checked, and the next boot starts
 * from one of them.
 *
 * <p>The seed fixes the work and the dice, but not how the journal's threads interleave.
 */
@SuppressWarnings("SynchronizeOnNonFinalField") // The disk is replaced only between journals.
final class PowerCuts {
  private static final int BOOTS = 3;
  private static final int SEGMENT_BYTES = 24 << 10;

  /** Recovery must give a prefix of what was written, with at least the promised records. */
  private record Cut(
      String moment, VolatileDisk.Remains remains, List<String> written, int promised) {}

  /**
   * Where a process stands. A position is that of the record at the same index after the recovered.
   */
  private record Run(Journal journal, SyncPolicy policy, int recovered, List<Long> positions) {
    int acknowledged() {
      return recovered
          + (int)
              positions.stream().filter(p -> journal.durability(p) == Durability.DURABLE).count();
    }
  }

  private final Path scratch;
  private final long seed;
  private final Random work;
  private final Random dice;
  private final BiPredicate<FaultyDisk.Operation, Path> ignored;
  private final List<Cut> cuts = new ArrayList<>();
  private VolatileDisk storage;
  private FaultyDisk disk;
  private volatile List<String> written = new CopyOnWriteArrayList<>();
  private volatile int promised;
  private volatile Run run;
  private final AtomicInteger operationsUntilKill = new AtomicInteger();

  /** How many records a restart in this boot must find, even if they were never forced. */
  private int acknowledged;

  /** The disk does nothing for the {@code ignored} operations, so that a test can test the test. */
  PowerCuts(Path scratch, long seed, BiPredicate<FaultyDisk.Operation, Path> ignored) {
    this.scratch = scratch;
    this.seed = seed;
    this.ignored = ignored;
    work = new Random(seed);
    dice = new Random(work.nextLong());
  }

  /** Returns how many cuts it checked. */
  int simulate() throws IOException {
    int checked = 0;
    VolatileDisk.Remains remains = Files::createDirectory;
    for (int boot = 0; boot < BOOTS; boot++) {
      Path root = scratch.resolve("boot");
      remains.writeTo(root);
      boot(root);
      StoredFiles.delete(root);
      for (Cut cut : cuts) {
        check(cut);
      }
      checked += cuts.size();
      Cut chosen = cuts.get(work.nextInt(cuts.size()));
      remains = chosen.remains;
      written = chosen.written;
      promised = chosen.promised;
      cuts.clear();
    }
    return checked;
  }

  private void boot(Path root) throws IOException {
    acknowledged = promised;
    try (VolatileDisk opened = new VolatileDisk(root)) {
      storage = opened;
      disk = new FaultyDisk(opened);
      disk.serial = true;
      disk.hook = this::beforeOperation;
      disk.ignored = ignored;
      for (int processes = 1 + work.nextInt(3); processes > 0; processes--) {
        runProcess(root.resolve("data"));
      }
      cut("at the end");
    }
  }

  private void runProcess(Path directory) throws IOException {
    SyncPolicy policy =
        work.nextBoolean() ? SyncPolicy.ALWAYS : List.of(SyncPolicy.values()).get(work.nextInt(3));
    operationsUntilKill.set(
        work.nextBoolean() ? Integer.MAX_VALUE : 1 + work.nextInt(work.nextBoolean() ? 12 : 80));
    Random steps = new Random(work.nextLong());
    try (ListEngine engine =
        new ListEngine(new ChronicleJournal(directory, policy, disk, SEGMENT_BYTES))) {
      List<String> recovered = engine.records();
      assertRecovered("a start", recovered, written, acknowledged);
      synchronized (disk) {
        // Clients can read these now, so they must last, and what was dropped must stay away.
        written = new CopyOnWriteArrayList<>(recovered);
        promised = recovered.size();
        run = new Run(engine.journal, policy, recovered.size(), new CopyOnWriteArrayList<>());
      }
      // With no room under the limit, each snapshot compacts a block file if it can.
      engine.journal.diskLimit(steps.nextInt(2));
      for (int step = steps.nextInt(30); step > 0 && !isKilled(); step--) {
        takeStep(engine, steps);
      }
    } catch (JournalException e) {
      if (!isKilled()) {
        throw new AssertionError("seed " + seed + ": a start or a step failed", e);
      }
    }
    if (run != null) {
      acknowledged = run.acknowledged();
      promised = isKilled() ? promisedNow() : acknowledged;
      run = null;
    }
  }

  private void takeStep(ListEngine engine, Random steps) throws IOException {
    int choice = steps.nextInt(24);
    if (choice >= 21) {
      engine.spill(steps);
    } else if (choice == 0 || choice == 20) {
      if (engine.snapshot()) {
        promised = written.size();
      }
    } else if (choice == 1) {
      engine.journal.startSnapshot();
    } else {
      int length = steps.nextInt(60) == 0 ? 140_000 : 4 + steps.nextInt(1 << steps.nextInt(14));
      String record = ListEngine.text(steps.nextInt(), length);
      written.add(record);
      long position = engine.append(record);
      run.positions.add(position);
      if (steps.nextBoolean()) {
        engine.settled(position);
      }
    }
    if (steps.nextInt(3) == 0) {
      cut("after a step");
    }
  }

  private boolean isKilled() {
    return operationsUntilKill.get() <= 0;
  }

  private void beforeOperation(FaultyDisk.Operation operation, Path path) throws IOException {
    // Reserving takes hundreds of writes, which would crowd out every other moment.
    boolean reserves = operation == FaultyDisk.Operation.WRITE && path.toString().endsWith(".cq4");
    if (!isKilled() && (!reserves || dice.nextInt(200) == 0)) {
      if (dice.nextInt(4) == 0) {
        cut("before " + operation + " on " + scratch.relativize(path));
      }
      operationsUntilKill.decrementAndGet();
    }
    if (isKilled()) {
      throw new IOException("the process was killed");
    }
  }

  private int promisedNow() {
    Run current = run;
    return current != null && current.policy == SyncPolicy.ALWAYS
        ? current.acknowledged()
        : promised;
  }

  private void cut(String moment) throws IOException {
    synchronized (disk) {
      cuts.add(new Cut(moment, storage.cut(dice), written, promisedNow()));
    }
  }

  /** Reads as a start does, without the cost of opening a segment. */
  private void check(Cut cut) throws IOException {
    Path root = scratch.resolve("cut");
    cut.remains.writeTo(root);
    List<String> recovered = new ArrayList<>();
    if (StoredFiles.of(root.resolve("data")).holdsData()) {
      try (StoredJournal journal = new StoredJournal(root.resolve("data"));
          CheckedBlocks blocks = journal.blocks(new Vitals())) {
        StoredJournal.Reading reading =
            journal.read(
                (record, length) ->
                    recovered.add(ListEngine.load(record, length, blocks, block -> {})));
        assertThat(reading.damage()).as("seed %d, %s", seed, cut.moment).isEmpty();
      }
    }
    assertRecovered(cut.moment, recovered, cut.written, cut.promised);
    StoredFiles.delete(root);
  }

  private void assertRecovered(String moment, List<String> recovered, List<String> all, int least) {
    assertThat(recovered.size()).as("seed %d, %s", seed, moment).isBetween(least, all.size());
    assertThat(recovered.equals(all.subList(0, recovered.size())))
        .as("seed %d, %s: a prefix", seed, moment)
        .isTrue();
  }
}
