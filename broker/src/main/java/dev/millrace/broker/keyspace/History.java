package dev.millrace.broker.keyspace;

import java.util.ArrayList;
import java.util.List;

/**
 * What values remember of finished work, which gives way when memory is short. Only the engine's
 * holder may call.
 */
public final class History {
  /** Makes the value at a key forget its oldest finished work. */
  @FunctionalInterface
  public interface Trimmer {
    void trim(Database database, byte[] key, long keptBytes);
  }

  private final Keyspace keyspace;
  private final Changes changes;
  private Trimmer trimmer = (database, key, keptBytes) -> {};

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
   * of what is left, so a busy queue does not wipe out the history of a quiet one. No command may
   * be running.
   */
  public void trim(long wantedBytes) {
    List<Entry> holders = new ArrayList<>();
    for (int index = 0; index < Keyspace.DATABASE_COUNT; index++) {
      holders.addAll(keyspace.database(index).table.withHistory);
    }
    long goalBytes = Math.max(0, bytes() - wantedBytes);
    long evenShareBytes = goalBytes / Math.max(1, holders.size());
    for (int i = 0; i < holders.size() && bytes() > goalBytes; i++) {
      Entry entry = holders.get(i);
      long ownBytes = entry.countedHistoryBytes;
      if (ownBytes > evenShareBytes && !entry.removed && !changes.isResting(entry.key())) {
        long keptBytes = Math.max(evenShareBytes, ownBytes - (bytes() - goalBytes));
        trimmer.trim(entry.database, entry.key(), keptBytes);
        changes.settle();
      }
    }
  }
}
