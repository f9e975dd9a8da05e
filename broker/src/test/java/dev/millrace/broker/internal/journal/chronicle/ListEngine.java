package dev.millrace.broker.internal.journal.chronicle;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.broker.internal.block.Block;
import dev.millrace.broker.internal.block.BlockAddress;
import dev.millrace.broker.internal.block.BlockNamer;
import dev.millrace.broker.internal.block.BlockStore;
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
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.stream.Stream;

/**
 * A model engine with an open journal. Its state is the list of its records. A snapshot names the
 * block of a record that has been spilled.
 */
final class ListEngine implements JournaledState, AutoCloseable {
  static final int SEGMENT_BYTES = 256 << 10;

  /** Starts a snapshot's record that names a block. */
  private static final String BLOCK = "\0block ";

  final Journal journal;
  final AtomicInteger rebuilds = new AtomicInteger();
  final AtomicInteger openImages = new AtomicInteger();
  volatile Runnable beforeImageRecord = () -> {};
  private final List<String> records = new ArrayList<>();

  /** By the index of the record. */
  private final Map<Integer, Block> blocks = new HashMap<>();

  private BlockStore store;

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

  /** Writes some records to blocks. The earlier block of such a record is then unused. */
  synchronized void spill(Random dice) {
    for (int count = dice.nextInt(6); count > 0 && !records.isEmpty(); count--) {
      int index = dice.nextInt(records.size());
      byte[] bytes = records.get(index).getBytes(StandardCharsets.ISO_8859_1);
      blocks.put(index, store.write(bytes, bytes.length));
    }
  }

  /** A stored record's text. If it names a block, that is read and given to {@code named}. */
  static String load(byte[] record, int length, BlockStore store, Consumer<Block> named) {
    String text = new String(record, 0, length, StandardCharsets.ISO_8859_1);
    if (!text.startsWith(BLOCK)) {
      return text;
    }
    int[] fields =
        Stream.of(text.substring(BLOCK.length()).split(" ")).mapToInt(Integer::parseInt).toArray();
    BlockAddress address = new BlockAddress(fields[0], fields[1], fields[2], fields[3]);
    store.adopt(address);
    named.accept(new Block(store, address));
    return new String(store.read(address), StandardCharsets.ISO_8859_1);
  }

  private static String nameOf(BlockAddress at) {
    return BLOCK + at.file() + " " + at.offset() + " " + at.length() + " " + at.checksum();
  }

  void commit(String... batch) {
    for (String record : batch) {
      assertThat(settled(append(record))).isEqualTo(Durability.DURABLE);
    }
  }

  Durability settled(long position) {
    // So every test meets the forces of both a caller and the sync thread.
    if (position % 2 == 1) {
      journal.forceIfQuick();
    }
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
  public void useBlocks(BlockStore store) {
    this.store = store;
  }

  @Override
  public synchronized void rebuild(Consumer<RecordConsumer> replay) {
    records.clear();
    blocks.clear();
    replay.accept(
        (record, length) ->
            records.add(load(record, length, store, block -> blocks.put(records.size(), block))));
    rebuilds.incrementAndGet();
  }

  @Override
  public synchronized StateImage freeze(Runnable atFreeze) {
    List<String> frozen = records();
    Map<Integer, Block> frozenBlocks = Map.copyOf(blocks);
    atFreeze.run();
    openImages.incrementAndGet();
    return new StateImage() {
      private BlockNamer namer;

      @Override
      public StateImage namingBlocks(BlockNamer namer) {
        this.namer = namer;
        return this;
      }

      @Override
      public void writeTo(RecordConsumer out) {
        for (int index = 0; index < frozen.size(); index++) {
          Block block = frozenBlocks.get(index);
          String record = block == null ? frozen.get(index) : nameOf(namer.name(block));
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
