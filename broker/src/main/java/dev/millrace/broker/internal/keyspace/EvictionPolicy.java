package dev.millrace.broker.internal.keyspace;

import java.util.Locale;

/**
 * Which keys go when memory is full.
 *
 * @param onlyExpiring whether keys without a deadline are spared
 * @param samples how many keys of each database are compared for one eviction
 * @param logFactor how much more slowly a key's frequency rises with each step
 * @param decayMinutes how long an unused key takes to lose a step; zero for ever
 * @param keepsIdleTimes whether uses are recorded even if the order has no need of them
 */
public record EvictionPolicy(
    Order order,
    boolean onlyExpiring,
    int samples,
    long logFactor,
    long decayMinutes,
    boolean keepsIdleTimes) {
  static final EvictionPolicy NEVER = new EvictionPolicy(Order.NOEVICTION, false, 1, 0, 0, false);

  /** Named as in the last word of {@code maxmemory-policy}. */
  public enum Order {
    NOEVICTION,
    RANDOM,
    TTL,
    LRU,
    LRM,
    LFU
  }

  /** The name is a value of {@code maxmemory-policy}. */
  public static EvictionPolicy of(
      String name, int samples, long logFactor, long decayMinutes, boolean keepsIdleTimes) {
    Order order = Order.valueOf(name.substring(name.indexOf('-') + 1).toUpperCase(Locale.ROOT));
    return new EvictionPolicy(
        order, name.startsWith("volatile"), samples, logFactor, decayMinutes, keepsIdleTimes);
  }

  /** Whether each key needs a record of its use. */
  public boolean tracksUse() {
    return countsAccess() || order == Order.LRM;
  }

  /** Whether reading a key is a use of it. */
  public boolean countsAccess() {
    return order == Order.LRU || order == Order.LFU || (keepsIdleTimes && order != Order.LRM);
  }
}
