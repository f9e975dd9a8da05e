package dev.millrace.broker.internal.keyspace;

import java.util.ArrayList;
import java.util.List;

/**
 * What values remember of finished work, which gives way when memory is short. Only the engine's
 * holder may call.
 */
public final class History {
  /** For so long, whoever asked for the work is likely still to come for its result. */
  private static final long FRESH_MILLIS = 5000;

  /** Makes the value at a key forget its oldest finished work, but none from after a time. */
  @FunctionalInterface
  public interface Trimmer {
    void trim(Database database, byte[] key, long keptBytes, long untilMillis);
  }

  private final Keyspace keyspace;
  private final Changes changes;
  private Trimmer trimmer = (database, key, keptBytes, untilMillis) -> {};

  History(Keyspace keyspace, Changes changes) {
    this.keyspace = keyspace;
    this.changes = changes;
  }

  public void trimWith(Trimmer trimmer) {
    this.trimmer = trimmer;
  }

  /** The part of {@link Keyspace#heapBytes} that can be given up. */
  public long bytes() {
    return changes.historyBytes;
  }

  /**
   * Gives up about this many bytes. They come from the keys that remember more than an even share
   * of what is left, so a busy queue does not wipe out the history of a quiet one. Work that
   * finished in the last few seconds goes only after older work has been trimmed to half of that
   * share. No command may be running.
   */
  public void trim(long wantedBytes) {
    long goalBytes = Math.max(0, bytes() - wantedBytes);
    long evenShareBytes = goalBytes / Math.max(1, holders().size());
    long staleMillis = keyspace.stepClock().nowMillis() - FRESH_MILLIS;
    trim(goalBytes, evenShareBytes, staleMillis);
    trim(goalBytes, evenShareBytes / 2, staleMillis);
    trim(goalBytes, evenShareBytes, Long.MAX_VALUE);
  }

  private void trim(long goalBytes, long shareBytes, long untilMillis) {
    // During a snapshot, an earlier pass has put forks in the place of some entries.
    List<Entry> holders = bytes() > goalBytes ? holders() : List.of();
    for (int i = 0; i < holders.size() && bytes() > goalBytes; i++) {
      Entry entry = holders.get(i);
      long ownBytes = entry.countedHistoryBytes;
      if (ownBytes > shareBytes && !entry.removed && !changes.isResting(entry.key())) {
        long keptBytes = Math.max(shareBytes, ownBytes - (bytes() - goalBytes));
        trimmer.trim(entry.database, entry.key(), keptBytes, untilMillis);
        changes.settle();
      }
    }
  }

  private List<Entry> holders() {
    List<Entry> holders = new ArrayList<>();
    for (int index = 0; index < keyspace.databaseCount(); index++) {
      holders.addAll(keyspace.database(index).table.withHistory);
    }
    return holders;
  }
}
