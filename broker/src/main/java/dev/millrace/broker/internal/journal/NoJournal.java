package dev.millrace.broker.internal.journal;

import org.jspecify.annotations.Nullable;

/** The journal of a memory-only broker: it keeps nothing, so nothing ever waits for it. */
public class NoJournal implements Journal {
  private static final JournalStatus EMPTY = new JournalStatus(0, 0, 0, 0, 0, false, false);

  @Override
  public void open(JournaledState state) {
    state.importData();
  }

  @Override
  public boolean keepsRecords() {
    return false;
  }

  @Override
  public long append(byte[] record, int length) {
    return 0;
  }

  @Override
  public long readBarrier() {
    return 0;
  }

  @Override
  public Durability durability(long position) {
    return Durability.DURABLE;
  }

  @Override
  public void whenSettled(long position, Runnable signal) {
    signal.run();
  }

  @Override
  public @Nullable String writeRefusal() {
    return null;
  }

  @Override
  public void awaitCapacity() {}

  @Override
  public void reset(Throwable cause) {}

  @Override
  public void syncPolicy(SyncPolicy policy) {}

  @Override
  public void snapshotThreshold(long minimumBytes, int growthPercent) {}

  @Override
  public boolean startSnapshot() {
    return false;
  }

  @Override
  public JournalStatus status() {
    return EMPTY;
  }

  @Override
  public void close() {}
}
