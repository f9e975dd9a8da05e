package dev.millrace.broker.internal.memory;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import dev.millrace.broker.internal.config.HeapShares;
import java.util.Comparator;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import org.slf4j.LoggerFactory;

/**
 * Holds what all connections keep to {@code maxmemory-clients}, by closing those that take most.
 * What a connection takes just by being open is counted apart, and limits how many there may be.
 * Any thread may call, unless a method says otherwise.
 */
public final class ClientMemory {
  /** Less than this is not counted, so that small commands never write to shared memory. */
  private static final long UNCOUNTED_BYTES = 1024;

  private static final long GRAIN_BYTES = 256;

  /**
   * A connection that holds no more than this is evicted last, and never counts as running away.
   */
  private static final long MODEST_BYTES = 8 * 1024;

  private final Set<Account> accounts = ConcurrentHashMap.newKeySet();
  private final AtomicLong totalBytes = new AtomicLong();

  /** The part of the total that connections with {@code CLIENT NO-EVICT} hold. */
  private final AtomicLong sparedBytes = new AtomicLong();

  private final AtomicLong openBytes = new AtomicLong();
  private volatile Bounds bounds = new Bounds(Long.MAX_VALUE, Long.MAX_VALUE, Long.MAX_VALUE);
  private boolean reportedCrowding;

  /**
   * @param ordinaryBytes for the connections that may be evicted
   * @param allBytes for all of them
   * @param openBytes for what they take by being open
   */
  private record Bounds(long ordinaryBytes, long allBytes, long openBytes) {}

  void limit(HeapShares shares, long openBytes) {
    bounds = new Bounds(shares.allClientsBytes(), shares.clientsShareBytes(), openBytes);
  }

  public long totalBytes() {
    return totalBytes.get();
  }

  /** What the connections take by being open. */
  long openBytes() {
    return openBytes.get();
  }

  /** Whether the heap has room for another connection. The engine is held. */
  public boolean admitsConnection() {
    boolean admitted = openBytes.get() < bounds.openBytes;
    if (!admitted && !reportedCrowding) {
      reportedCrowding = true;
      LoggerFactory.getLogger(ClientMemory.class)
          .warn("The heap has room for only {} connections; raise -Xmx", accounts.size());
    }
    return admitted;
  }

  /**
   * Opens a connection's account.
   *
   * @param baseBytes what it takes while it is idle
   * @param eviction must end the connection; the engine is held then
   */
  public Account open(long baseBytes, Runnable eviction) {
    Account account = new Account(baseBytes, eviction);
    accounts.add(account);
    openBytes.addAndGet(baseBytes);
    return account;
  }

  public boolean isExceeded() {
    long total = totalBytes.get();
    Bounds limits = bounds;
    return total > limits.ordinaryBytes
        && (total > limits.allBytes || total - sparedBytes.get() > limits.ordinaryBytes);
  }

  /** Evicts until the rest fit. The engine is held, and no command is running. */
  public void enforce() {
    while (isExceeded()) {
      boolean endangersHeap = totalBytes.get() > bounds.allBytes;
      Account victim =
          accounts.stream()
              .filter(account -> endangersHeap || !account.spared)
              .max(Comparator.comparing(Account::goesFirst).thenComparingLong(Account::bytes))
              .orElse(null);
      if (victim == null) {
        return;
      }
      victim.close();
      victim.eviction.run();
    }
  }

  /** What one connection takes. */
  public final class Account {
    private final long baseBytes;
    private final Runnable eviction;
    private volatile long countedBytes;
    private volatile boolean spared;

    @GuardedBy("this")
    private boolean closed;

    private Account(long baseBytes, Runnable eviction) {
      this.baseBytes = baseBytes;
      this.eviction = eviction;
    }

    public void set(long bytes) {
      long rounded = bytes < UNCOUNTED_BYTES ? 0 : (bytes | (GRAIN_BYTES - 1)) + 1;
      if (rounded != countedBytes) {
        count(rounded);
      }
    }

    /** A spared connection is closed only for the heap's sake, and after the other large ones. */
    public void spare(boolean spare) {
      if (spare != spared) {
        synchronized (this) {
          sparedBytes.addAndGet(spare ? countedBytes : -countedBytes);
          spared = spare;
        }
      }
    }

    /**
     * Whether this connection must stop growing at once, because the total is too far past its
     * bound to wait for {@link #enforce}.
     */
    public boolean isRunningAway() {
      if (countedBytes <= MODEST_BYTES) {
        return false;
      }
      long total = totalBytes.get();
      return total > HeapShares.peakOf(bounds.allBytes)
          || (!spared && total - sparedBytes.get() > HeapShares.peakOf(bounds.ordinaryBytes));
    }

    /** Nothing counts from now on. */
    public synchronized void close() {
      count(0);
      openBytes.addAndGet(closed ? 0 : -baseBytes);
      closed = true;
      accounts.remove(this);
    }

    private boolean goesFirst() {
      return !spared && countedBytes > MODEST_BYTES;
    }

    private long bytes() {
      return countedBytes;
    }

    private synchronized void count(long bytes) {
      if (!closed) {
        totalBytes.addAndGet(bytes - countedBytes);
        if (spared) {
          sparedBytes.addAndGet(bytes - countedBytes);
        }
        countedBytes = bytes;
      }
    }
  }
}
