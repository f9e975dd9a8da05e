package dev.millrace.broker.command;

import java.util.Comparator;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;

/**
 * Holds all connections together to {@code maxmemory-clients}, by closing those that take most. Any
 * thread may call, unless a method says otherwise.
 */
public final class ClientMemory {
  /** Less than this is not counted, so that small commands never write to shared memory. */
  private static final long GRAIN_BYTES = 1024;

  /** Even in an emergency, nobody is blamed for holding this little. */
  private static final long MODEST_BYTES = 8 * GRAIN_BYTES;

  private final Set<Account> accounts = ConcurrentHashMap.newKeySet();
  private final AtomicLong totalBytes = new AtomicLong();
  private volatile long limitBytes = Long.MAX_VALUE;
  private volatile long peakBytes = Long.MAX_VALUE;

  ClientMemory() {}

  /** Past the peak, a connection that is growing does not wait for {@link #enforce}. */
  void limit(long bytes, long peakBytes) {
    limitBytes = bytes;
    this.peakBytes = peakBytes;
  }

  public long totalBytes() {
    return totalBytes.get();
  }

  /** Opens a connection's account. The action must end the connection; the engine is held then. */
  public Account open(Runnable eviction) {
    Account account = new Account(eviction);
    accounts.add(account);
    return account;
  }

  public boolean isExceeded() {
    return totalBytes.get() > limitBytes;
  }

  /** Evicts until the rest fit. The engine is held, and no command is running. */
  public void enforce() {
    while (isExceeded()) {
      Account largest =
          accounts.stream().max(Comparator.comparingLong(Account::bytes)).orElse(null);
      if (largest == null) {
        return;
      }
      largest.close();
      largest.eviction.run();
    }
  }

  /** What one connection takes. */
  public final class Account {
    private final Runnable eviction;
    private volatile long countedBytes;
    private boolean closed;

    private Account(Runnable eviction) {
      this.eviction = eviction;
    }

    public void set(long bytes) {
      long rounded = bytes < GRAIN_BYTES ? 0 : (bytes | (GRAIN_BYTES - 1)) + 1;
      if (rounded != countedBytes) {
        count(rounded);
      }
    }

    /** Whether it must stop growing at once, because the total cannot wait for {@link #enforce}. */
    public boolean isRunningAway() {
      return countedBytes > MODEST_BYTES && totalBytes.get() > peakBytes;
    }

    /** Nothing counts from now on. */
    public synchronized void close() {
      count(0);
      closed = true;
      accounts.remove(this);
    }

    private long bytes() {
      return countedBytes;
    }

    private synchronized void count(long bytes) {
      if (!closed) {
        totalBytes.addAndGet(bytes - countedBytes);
        countedBytes = bytes;
      }
    }
  }
}
