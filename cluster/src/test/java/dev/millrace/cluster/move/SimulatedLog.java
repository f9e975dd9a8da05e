package dev.millrace.cluster.move;

import dev.millrace.broker.internal.block.BlockStore;
import dev.millrace.broker.internal.journal.Durability;
import dev.millrace.broker.internal.journal.JournaledState;
import dev.millrace.broker.internal.journal.NoJournal;
import dev.millrace.broker.internal.journal.StateImage;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.random.RandomGenerator;
import org.jspecify.annotations.Nullable;

/**
 * One leader's log. A record is committed only once somebody waits for it. A deposed leader is
 * never told: it goes on appending, and nothing of that is committed.
 */
final class SimulatedLog extends NoJournal {
  private final List<byte[]> records;
  private final Runnable beforeWait;
  private JournaledState state;
  private int committed;
  private boolean deposed;
  private volatile boolean lostMajority;
  private volatile boolean awaitedInVain;

  @Nullable BlockStore blocks;

  SimulatedLog(List<byte[]> records, Runnable beforeWait) {
    this.records = new ArrayList<>(records);
    this.beforeWait = beforeWait;
    committed = records.size();
  }

  /** What the next leader has: all that is committed, and maybe more. */
  synchronized List<byte[]> depose(RandomGenerator random) {
    deposed = true;
    return List.copyOf(records.subList(0, random.nextInt(committed, records.size() + 1)));
  }

  /** From now on nothing is committed, and nobody who waits is told. */
  void loseMajority() {
    lostMajority = true;
  }

  boolean isAwaitedInVain() {
    return awaitedInVain;
  }

  synchronized List<byte[]> recordsFrom(int index) {
    return List.copyOf(records.subList(index, records.size()));
  }

  List<byte[]> snapshot() {
    List<byte[]> image = new ArrayList<>();
    try (StateImage frozen = state.freeze(() -> {})) {
      frozen.writeTo((record, length) -> image.add(Arrays.copyOf(record, length)));
    }
    return image;
  }

  @Override
  public void open(JournaledState state) {
    this.state = state;
    if (blocks != null) {
      state.useBlocks(blocks);
    }
    state.rebuild(out -> records.forEach(record -> out.accept(record, record.length)));
  }

  @Override
  public boolean keepsRecords() {
    return true;
  }

  @Override
  public synchronized long append(byte[] record, int length) {
    records.add(Arrays.copyOf(record, length));
    return records.size();
  }

  @Override
  public synchronized long readBarrier() {
    return records.size();
  }

  @Override
  public synchronized Durability durability(long position) {
    if (lostMajority) {
      return Durability.PENDING;
    }
    if (deposed) {
      return Durability.LOST;
    }
    committed = Math.max(committed, (int) position);
    return Durability.DURABLE;
  }

  @Override
  public void whenSettled(long position, Runnable signal) {
    if (lostMajority) {
      awaitedInVain = true;
      return;
    }
    beforeWait.run();
    signal.run();
  }

  @Override
  public void reset(Throwable cause) {
    throw new AssertionError(cause);
  }
}
