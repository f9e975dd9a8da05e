package dev.millrace.broker.internal.keyspace;

import static java.util.Objects.requireNonNull;

import dev.millrace.broker.internal.collection.PackedEntry;
import dev.millrace.broker.internal.effect.EffectWriter;
import dev.millrace.broker.internal.journal.StateImage;
import java.util.List;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Lets keys of database 0 pass from one keyspace to another. While a key is in both, one side hides
 * it. Only the engine's holder may call, and only between steps.
 */
public final class KeyTransfer {
  private final Keyspace keyspace;
  private final Changes changes;

  public KeyTransfer(Keyspace keyspace) {
    this.keyspace = keyspace;
    this.changes = keyspace.database(0).changes;
  }

  /**
   * Says which keys are on their way in or out. The answers may change at any time.
   *
   * @param resting keys whose timers wait until {@link #wake}, and that are not evicted
   * @param hidden those of them that no scan lists and no lookup expires
   */
  public void setAside(Predicate<byte[]> resting, Predicate<byte[]> hidden) {
    changes.resting = resting;
    changes.hidden = hidden;
  }

  /** Restarts the timers that came due while their keys rested. */
  public void wake() {
    keyspace.database(0).table.unpark();
  }

  /** Replaces the expiry routes with those of the other keyspaces, in their stored form. */
  public void replaceRoutes(List<byte[]> routes) {
    requireNonNull(changes.router).replaceAll(0, routes);
  }

  /** Starts the only export. It fails once more than so many bytes of changes wait to be taken. */
  public KeyExport export(Predicate<byte[]> keys, long maxBacklogBytes) {
    if (changes.export != null || !changes.isRecording()) {
      throw new IllegalStateException("an export needs a journal, and no other export");
    }
    StateImage image =
        new KeyspaceImage(
            new EffectWriter(),
            keyspace.freezeKeys(),
            stored -> keys.test(PackedEntry.keyOf(stored)));
    KeyExport export = new KeyExport(changes, image, keys, maxBacklogBytes);
    changes.export = export;
    return export;
  }

  /**
   * Applies and journals an exported record. As in a replay, nothing is announced. If it throws,
   * the state may hold changes that no record describes.
   *
   * @return the key that the next record may go on with, if any
   */
  public byte @Nullable [] adopt(byte[] record, int length) {
    Replayer replayer = keyspace.replayer();
    changes.replaying(true);
    try {
      replayer.apply(record, length);
    } finally {
      changes.replaying(false);
    }
    changes.journalled.copyTo(null);
    changes.journalled.putEffects(record, 0, length);
    return replayer.openKey();
  }

  /** Deletes a key without any announcement. */
  public void discard(byte[] key) {
    EffectWriter deletion = new EffectWriter().putLong(Operation.DELETE).putLong(0).putBytes(key);
    adopt(deletion.buffer(), deletion.length());
  }

  /**
   * Comes after adopted records have replaced keys that clients may know. It fails their watches,
   * and has each queue number its events above those of the queues that had its key before.
   */
  public void announceReplacement() {
    keyspace.database(0).table.queueNames.forEachOwn(changes::arrive);
    changes.settle();
    changes.keysChanged(0, key -> true);
  }

  /**
   * One step of a scan that deletes keys without any announcement.
   *
   * @return the next cursor, or 0 at the end
   */
  public long discard(long cursor, int count, Predicate<byte[]> unwanted) {
    EffectWriter deletions = new EffectWriter();
    long next =
        keyspace
            .database(0)
            .table
            .keys
            .scan(
                cursor,
                count,
                stored -> {
                  byte[] key = PackedEntry.keyOf(stored);
                  if (unwanted.test(key)) {
                    deletions.putLong(Operation.DELETE).putLong(0).putBytes(key);
                  }
                });
    adopt(deletions.buffer(), deletions.length());
    return next;
  }
}
