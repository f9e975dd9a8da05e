package dev.millrace.server.connection;

import dev.millrace.broker.internal.journal.Durability;
import dev.millrace.broker.internal.journal.NoJournal;
import java.util.ArrayList;
import java.util.List;

/** A journal whose records stay pending until the test settles them. */
public final class GatedJournal extends NoJournal {
  private record Waiter(long position, Runnable signal) {}

  private final List<Durability> positions = new ArrayList<>(List.of(Durability.DURABLE));
  private final List<Waiter> waiters = new ArrayList<>();

  public synchronized void settle(long position, Durability outcome) {
    positions.set((int) position, outcome);
    List<Waiter> all = List.copyOf(waiters);
    waiters.clear();
    all.forEach(waiter -> whenSettled(waiter.position(), waiter.signal()));
  }

  @Override
  public boolean keepsRecords() {
    return true;
  }

  @Override
  public synchronized long append(byte[] record, int length) {
    positions.add(Durability.PENDING);
    return readBarrier();
  }

  @Override
  public synchronized long readBarrier() {
    return positions.size() - 1L;
  }

  @Override
  public synchronized Durability durability(long position) {
    return positions.get((int) position);
  }

  @Override
  public synchronized void whenSettled(long position, Runnable signal) {
    if (durability(position) == Durability.PENDING) {
      waiters.add(new Waiter(position, signal));
    } else {
      signal.run();
    }
  }

  @Override
  public void reset(Throwable cause) {
    throw new AssertionError(cause);
  }
}
