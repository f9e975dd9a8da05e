package dev.millrace.broker.internal.keyspace;

import static java.util.concurrent.TimeUnit.MINUTES;
import static java.util.concurrent.TimeUnit.SECONDS;

import dev.millrace.broker.internal.bytes.Bytes;
import dev.millrace.broker.internal.timer.TimerQueue;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.function.BiConsumer;
import org.slf4j.LoggerFactory;

/**
 * What has been set aside because working on it threw, so that the rest can go on. Each thing is
 * logged once. Only the engine's holder may call.
 *
 * <p>None of this is stored, so a start tries everything again. It does outlast a return to the
 * stored state, which the failure itself may have caused.
 */
public final class Quarantine {
  private static final long FIRST_PAUSE_MILLIS = SECONDS.toMillis(1);

  private static final long MAX_PAUSE_MILLIS = MINUTES.toMillis(10);
  private static final int PAUSE_FACTOR = 2;

  /** Says that a key was set aside in the middle of a step. Its cause has been logged. */
  public static final class KeySetAside extends RuntimeException {
    private static final long serialVersionUID = 1L;

    private KeySetAside(Throwable cause) {
      super(null, cause, false, false);
    }
  }

  private record Place(int database, String key) {}

  private record Backoff(long failedAtMillis, long pauseMillis) {
    long retryAtMillis() {
      return failedAtMillis + pauseMillis;
    }
  }

  private final Changes changes;
  private final Map<Place, Backoff> keys = new HashMap<>();
  private final Set<String> others = new HashSet<>();

  Quarantine(Changes changes) {
    this.changes = changes;
  }

  /** How many keys and other things are set aside. */
  public int size(Keyspace keyspace) {
    // While writes are refused, a rebuild may be about to bring a key back.
    if (!changes.readOnly) {
      keys.keySet()
          .removeIf(at -> keyspace.database(at.database).lookupRaw(Bytes.of(at.key)) == null);
    }
    return keys.size() + others.size();
  }

  public boolean holdsKeys() {
    return !keys.isEmpty();
  }

  /** Runs an action that writes nothing. If it throws, the named thing is set aside. */
  public void attempt(String what, Runnable action) {
    try {
      action.run();
      release(what);
    } catch (RuntimeException | Error failure) {
      setAside(what, failure);
    }
  }

  /** As {@link #attempt} for each stored value of a kind. Those no longer stored are released. */
  public void attemptEach(
      String kind, Map<String, byte[]> stored, BiConsumer<String, byte[]> action) {
    String prefix = nameOf(kind, "");
    others.removeIf(
        what -> what.startsWith(prefix) && !stored.containsKey(what.substring(prefix.length())));
    stored.forEach((name, value) -> attempt(nameOf(kind, name), () -> action.accept(name, value)));
  }

  /** What a stored value of a kind is set aside as. */
  public static String nameOf(String kind, String name) {
    return kind + " " + name;
  }

  /** Counts something other than a key, until it is {@linkplain #release released}. */
  public void setAside(String what, Throwable failure) {
    if (others.add(what)) {
      log(what, failure);
    }
  }

  /** The named thing works again, or is gone. */
  public void release(String what) {
    others.remove(what);
  }

  /**
   * Holds a key's timer and expiry back for a pause, which grows with each failure.
   *
   * @return what the caller throws, to end the step
   */
  KeySetAside setAside(Database database, byte[] key, long nowMillis, Throwable failure) {
    if (failure instanceof KeySetAside other) {
      // The work met another key, which is the bad one.
      return other;
    }
    Place place = new Place(database.index(), Bytes.text(key));
    Backoff earlier = keys.get(place);
    if (earlier == null) {
      log("the key '%s' of database %d".formatted(Bytes.excerpt(key), database.index()), failure);
    }
    long pauseMillis = earlier == null ? FIRST_PAUSE_MILLIS : earlier.pauseMillis * PAUSE_FACTOR;
    Backoff backoff = new Backoff(nowMillis, Math.min(pauseMillis, MAX_PAUSE_MILLIS));
    keys.put(place, backoff);
    if (database.table.keys.get(key) instanceof Entry entry) {
      database.table.timers.schedule(entry, backoff.retryAtMillis());
      changes.earliestDueMillis = Math.min(changes.earliestDueMillis, backoff.retryAtMillis());
    }
    return new KeySetAside(failure);
  }

  /** When an entry's timer should fire. A key is released once nothing that failed is due. */
  long timerOf(Entry entry) {
    long dueAtMillis = entry.dueAtMillis();
    Backoff backoff = keys.isEmpty() ? null : keys.get(placeOf(entry));
    if (backoff == null) {
      return dueAtMillis;
    }
    if (dueAtMillis <= backoff.failedAtMillis) {
      boolean expiresLater = entry.expiresAtMillis > backoff.failedAtMillis;
      return Math.min(
          backoff.retryAtMillis(), expiresLater ? entry.expiresAtMillis : TimerQueue.NEVER);
    }
    // A replay passes through the key's earlier states.
    if (!changes.isReplaying()) {
      keys.remove(placeOf(entry));
    }
    return dueAtMillis;
  }

  /**
   * Whether the key was overdue when it failed. Such a key does not expire, so that users can still
   * read and delete it.
   */
  boolean keepsPastDeadline(Entry entry) {
    Backoff backoff = keys.isEmpty() ? null : keys.get(placeOf(entry));
    return backoff != null && entry.expiresAtMillis <= backoff.failedAtMillis;
  }

  private static Place placeOf(Entry entry) {
    return new Place(entry.database.index(), Bytes.text(entry.key()));
  }

  private static void log(String what, Throwable failure) {
    String line = what.replaceAll("\\p{Cntrl}", " ");
    LoggerFactory.getLogger(Quarantine.class).error("Setting aside {}", line, failure);
  }
}
