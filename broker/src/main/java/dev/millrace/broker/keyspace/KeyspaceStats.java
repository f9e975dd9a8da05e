package dev.millrace.broker.keyspace;

/** Counts for {@code INFO}. */
public final class KeyspaceStats {
  long hits;
  long misses;
  long expiredKeys;
  long evictedKeys;
  long changes;
  private long expiredFields;
  long changesAtFreeze;

  public long hits() {
    return hits;
  }

  public long misses() {
    return misses;
  }

  public long expiredKeys() {
    return expiredKeys;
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

  public void reset() {
    hits = 0;
    misses = 0;
    expiredKeys = 0;
    evictedKeys = 0;
    expiredFields = 0;
  }
}
