package dev.millrace.broker.internal.replicaof;

import static java.util.concurrent.TimeUnit.SECONDS;

import dev.millrace.broker.internal.journal.Durability;
import dev.millrace.broker.internal.journal.Journal;
import dev.millrace.broker.internal.thread.Daemons;
import java.io.IOException;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.BooleanSupplier;

/**
 * Tells the primary how much of its stream is durable here: at once when that grows, and every
 * second in any case. It has its own thread, so that applying never waits for the disk.
 */
final class Acknowledger implements AutoCloseable {
  private static final long NOTHING = -1;

  private final PrimaryConnection connection;
  private final Journal journal;
  private final BooleanSupplier forcesEachWrite;
  private final AtomicLong durableOffset = new AtomicLong(NOTHING);
  private final Semaphore news = new Semaphore(0);
  private final Thread thread = Daemons.create("millrace-replicaof-acknowledger", this::run);
  private volatile boolean closed;

  Acknowledger(PrimaryConnection connection, Journal journal, BooleanSupplier forcesEachWrite) {
    this.connection = connection;
    this.journal = journal;
    this.forcesEachWrite = forcesEachWrite;
    thread.start();
  }

  /** Acknowledges an offset once this position of the journal is durable. */
  void acknowledgeWith(long journalPosition, long offset) {
    journal.whenSettled(
        journalPosition,
        () -> {
          if (journal.durability(journalPosition) == Durability.DURABLE) {
            durableOffset.accumulateAndGet(offset, Math::max);
            news.release();
          }
        });
  }

  /** Close the socket first, as a write may be waiting. */
  @Override
  public void close() {
    closed = true;
    news.release();
    Daemons.awaitEnd(thread);
  }

  private void run() {
    try {
      while (!closed) {
        boolean unused = news.tryAcquire(1, SECONDS);
        news.drainPermits();
        long offset = durableOffset.get();
        if (offset == NOTHING) {
          connection.keepAlive();
        } else {
          connection.acknowledge(offset, forcesEachWrite.getAsBoolean());
        }
      }
    } catch (IOException | InterruptedException ignored) {
      // The reading side meets the broken link too, and reports it.
    }
  }
}
