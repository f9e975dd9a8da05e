package dev.millrace.broker.internal.keyspace;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import dev.millrace.broker.internal.keyspace.EvictionPolicy.Order;
import dev.millrace.broker.internal.keyspace.KeyUses.Use;
import java.util.function.Predicate;
import java.util.random.RandomGenerator;
import org.jspecify.annotations.Nullable;

/**
 * Keeps the idle times and frequencies that the eviction policy needs, and no others. A key with no
 * record counts as last used when the policy was chosen. Only the engine's holder may call.
 */
public final class Usage implements KeyListener {
  /** A new key starts above zero, so that it has time to prove itself. */
  private static final int FIRST_FREQUENCY = 5;

  static final int MAX_FREQUENCY = 255;

  private final Keyspace keyspace;
  private final RandomGenerator random;
  private EvictionPolicy policy = EvictionPolicy.NEVER;
  private long trackedSinceMillis;
  private boolean listening;

  Usage(Keyspace keyspace, RandomGenerator random) {
    this.keyspace = keyspace;
    this.random = random;
  }

  public EvictionPolicy policy() {
    return policy;
  }

  public void follow(EvictionPolicy newPolicy) {
    if (newPolicy.order() != policy.order() || newPolicy.tracksUse() != policy.tracksUse()) {
      trackedSinceMillis = nowMillis();
      for (int index = 0; index < keyspace.databaseCount(); index++) {
        keyspace.database(index).table.keepUses(null);
      }
    }
    policy = newPolicy;
    if (policy.tracksUse() && !listening) {
      listening = true;
      keyspace.addListener(this);
    }
  }

  /** Notes that a command is about to use the key, if it exists. */
  public void touch(Database database, byte[] key) {
    if (policy.countsAccess() && database.table.keys.get(key) != null) {
      int frequency = frequency(database, key);
      double odds = (double) Math.max(0, frequency - FIRST_FREQUENCY) * policy.logFactor() + 1;
      boolean rises = frequency < MAX_FREQUENCY && random.nextDouble() * odds < 1;
      record(database, key, nowMillis(), rises ? frequency + 1 : frequency);
    }
  }

  /** Sets the idle time and frequency that {@code RESTORE} gives, if the policy uses them. */
  public void restore(
      Database database, byte[] key, @Nullable Long idleSeconds, @Nullable Long frequency) {
    if (!policy.tracksUse()) {
      return;
    }
    // Otherwise the key's arrival would count as its latest use.
    keyspace.settle();
    long idleMillis =
        idleSeconds == null || policy.order() == Order.LFU ? 0 : SECONDS.toMillis(idleSeconds);
    long atMillis = Math.max(0, nowMillis() - idleMillis);
    record(database, key, atMillis, frequency == null ? FIRST_FREQUENCY : frequency.intValue());
  }

  public long idleMillis(Database database, byte[] key) {
    Use use = find(database, key);
    return Math.max(0, nowMillis() - (use == null ? trackedSinceMillis : use.atMillis));
  }

  /** From 0 to 255; it grows with the logarithm of the number of uses. */
  public int frequency(Database database, byte[] key) {
    Use use = find(database, key);
    long idleMinutes = MILLISECONDS.toMinutes(idleMillis(database, key));
    long lost = policy.decayMinutes() == 0 ? 0 : idleMinutes / policy.decayMinutes();
    return (int) Math.max(0, (use == null ? FIRST_FREQUENCY : use.frequency) - lost);
  }

  @Override
  public void keyChanged(int index, byte[] key) {
    Database database = keyspace.database(index);
    if (policy.tracksUse()
        && database.table.keys.get(key) != null
        && (policy.order() == Order.LRM || find(database, key) == null)) {
      record(database, key, nowMillis(), FIRST_FREQUENCY);
    }
  }

  // The records belong to the table of keys, and go where it goes.
  @Override
  public void keysChanged(int index, Predicate<byte[]> affected) {}

  private static @Nullable Use find(Database database, byte[] key) {
    KeyUses uses = database.table.uses();
    return uses == null ? null : uses.find(key);
  }

  private void record(Database database, byte[] key, long atMillis, int frequency) {
    KeyUses uses = database.table.uses();
    if (uses == null) {
      uses = new KeyUses(random.nextLong());
    }
    uses.put(key, atMillis, frequency);
    database.table.keepUses(uses);
  }

  private long nowMillis() {
    return keyspace.stepClock().nowMillis();
  }
}
