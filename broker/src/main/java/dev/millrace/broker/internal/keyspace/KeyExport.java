package dev.millrace.broker.internal.keyspace;

import dev.millrace.broker.internal.effect.EffectWriter;
import dev.millrace.broker.internal.journal.RecordConsumer;
import dev.millrace.broker.internal.journal.StateImage;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Some keys as a series of records: an image, and then a copy of every effect on them since. Except
 * for {@link #writeImageTo}, only the engine's holder may call.
 */
public final class KeyExport implements AutoCloseable {
  private static final int RECORD_BYTES = 64 * 1024;

  private final Changes changes;
  private final EffectWriter journalled;
  private final StateImage image;
  private final Predicate<byte[]> covers;
  private final long maxBacklogBytes;
  private final EffectWriter open = new EffectWriter();
  private List<byte[]> finished = new ArrayList<>();
  private long finishedBytes;
  private int markedRecords;
  private @Nullable String failure;

  KeyExport(Changes changes, StateImage image, Predicate<byte[]> covers, long maxBacklogBytes) {
    this.changes = changes;
    this.journalled = changes.journalled;
    this.image = image;
    this.covers = covers;
    this.maxBacklogBytes = maxBacklogBytes;
  }

  /** Gives the keys as they were at the start. Call it once, without holding the engine. */
  public void writeImageTo(RecordConsumer out) {
    try (image) {
      image.writeTo(out);
    }
  }

  /** Gives the changes that no earlier call gave. No command may be running. */
  public List<byte[]> takeChanges() {
    finishRecord();
    List<byte[]> taken = finished;
    finished = new ArrayList<>();
    finishedBytes = 0;
    return taken;
  }

  /** Why the records no longer describe the keys, or null while they do. */
  public @Nullable String failure() {
    return failure;
  }

  @Override
  public void close() {
    image.close();
    fail("it is closed");
  }

  /**
   * Comes before each effect on a key.
   *
   * @param standsAlone whether no value is selected, so that a new record may start here
   */
  void beforeEffectOn(byte[] key, boolean standsAlone) {
    boolean covered = covers.test(key);
    journalled.copyTo(covered ? open : null);
    if (covered && changes.isReplaying()) {
      fail("they were changed by a replay");
    } else if (finishedBytes + open.length() > maxBacklogBytes) {
      fail("they change faster than they can be copied");
    } else if (covered && standsAlone && open.length() >= RECORD_BYTES) {
      finishRecord();
      journalled.copyTo(open);
    }
  }

  void beforeEffectOnNoKey(int operation) {
    journalled.copyTo(null);
    if (operation == Operation.FLUSH || operation == Operation.SWAP) {
      fail("their database was flushed");
    }
  }

  /** Comes before a step that may be undone. */
  void mark() {
    finishRecord();
    markedRecords = finished.size();
  }

  void returnToMark() {
    finishRecord();
    while (finished.size() > markedRecords) {
      finishedBytes -= finished.remove(finished.size() - 1).length;
    }
  }

  private void finishRecord() {
    journalled.copyTo(null);
    if (open.length() > 0) {
      finished.add(open.toBytes());
      finishedBytes += open.length();
      open.dropFirst(open.length());
    }
  }

  private void fail(String cause) {
    if (failure == null) {
      failure = cause;
      takeChanges();
      changes.export = null;
    }
  }
}
