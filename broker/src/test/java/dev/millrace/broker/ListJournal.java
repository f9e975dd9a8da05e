package dev.millrace.broker;

import dev.millrace.broker.internal.journal.Durability;
import dev.millrace.broker.internal.journal.JournaledState;
import dev.millrace.broker.internal.journal.NoJournal;
import dev.millrace.broker.internal.journal.ReplicatedState;
import dev.millrace.broker.internal.journal.StateImage;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/** A journal in a list, whose syncs and failures a test controls. */
public final class ListJournal extends NoJournal {
  private final List<byte[]> records;
  private final List<Runnable> signals = new ArrayList<>();
  private final ListBlocks blocks;
  private JournaledState state;
  private long durableLimit = Long.MAX_VALUE;
  private Durability beyondLimit = Durability.PENDING;
  private volatile String refusal;
  private volatile String diskShortage;
  private volatile Throwable resetCause;

  public ListJournal(List<byte[]> records) {
    this(records, null);
  }

  /** A journal whose broker can move data to these blocks, unless they are null. */
  public ListJournal(List<byte[]> records, ListBlocks blocks) {
    this.records = new ArrayList<>(records);
    this.blocks = blocks;
  }

  public synchronized List<byte[]> records() {
    return List.copyOf(records);
  }

  public StateImage freeze() {
    return state.freeze(() -> {});
  }

  public ReplicatedState asReplica() {
    return state.asReplica();
  }

  public static List<byte[]> recordsOf(StateImage image) {
    List<byte[]> records = new ArrayList<>();
    try (image) {
      image.writeTo((record, length) -> records.add(Arrays.copyOf(record, length)));
    }
    return records;
  }

  /** Leaves later records pending. */
  public synchronized void holdSyncs() {
    durableLimit = records.size();
  }

  /** Settles the held records, and all later ones, this way. */
  public void releaseSyncs(Durability outcome) {
    List<Runnable> waiting;
    synchronized (this) {
      beyondLimit = outcome;
      waiting = List.copyOf(signals);
      signals.clear();
    }
    waiting.forEach(Runnable::run);
  }

  public void refuseWrites(String cause) {
    refusal = cause;
  }

  /** Null ends the shortage. */
  public void runShortOfDisk(String cause) {
    diskShortage = cause;
  }

  @Override
  public String diskShortage() {
    return diskShortage;
  }

  @Override
  public boolean isDiskTight() {
    return diskShortage != null;
  }

  public Throwable resetCause() {
    return resetCause;
  }

  @Override
  public void open(JournaledState state) {
    this.state = state;
    if (blocks != null) {
      state.useBlocks(blocks);
    }
    state.rebuild(out -> records().forEach(record -> out.accept(record, record.length)));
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
    return position <= durableLimit ? Durability.DURABLE : beyondLimit;
  }

  @Override
  public void whenSettled(long position, Runnable signal) {
    synchronized (this) {
      if (durability(position) == Durability.PENDING) {
        signals.add(signal);
        return;
      }
    }
    signal.run();
  }

  @Override
  public String writeRefusal() {
    return refusal;
  }

  @Override
  public void reset(Throwable cause) {
    resetCause = cause;
  }

  @Override
  public void close() {
    releaseSyncs(Durability.DURABLE);
  }
}
