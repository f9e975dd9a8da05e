package dev.millrace.broker.internal.keyspace;

/** Counts for {@code INFO}. */
public final class KeyspaceStats {
  long hits;
  long misses;
  long expiredKeys;
  long evictedKeys;
  long changes;
  long keysExpiredByTimers;
  private long expiredFields;
  long fieldsExpiredByTimers;
  long changesAtFreeze;
  long frozenAtNanos;

  public long hits() {
    return hits;
  }

  public long misses() {
    return misses;
  }

  public long expiredKeys() {
    return expiredKeys;
  }

  public long keysExpiredByTimers() {
    return keysExpiredByTimers;
  }

  public long fieldsExpiredByTimers() {
    return fieldsExpiredByTimers;
  }

  public long evictedKeys() {
    return evictedKeys;
  }

  public long expiredFields() {
    return expiredFields;
  }

  public void countExpiredFields(int count) {
    expiredFields += count;
  }

  /** Changes to keys since the start. It is never reset. */
  public long changes() {
    return changes;
  }

  /** What {@link #changes} was when the newest snapshot began. */
  public long changesAtFreeze() {
    return changesAtFreeze;
  }

  /** The monotonic time at which the newest snapshot began. */
  public long frozenAtNanos() {
    return frozenAtNanos;
  }

  public void reset() {
    hits = 0;
    misses = 0;
    expiredKeys = 0;
    evictedKeys = 0;
    expiredFields = 0;
    keysExpiredByTimers = 0;
    fieldsExpiredByTimers = 0;
  }
}
