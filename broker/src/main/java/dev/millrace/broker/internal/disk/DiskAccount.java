package dev.millrace.broker.internal.disk;

import dev.millrace.broker.internal.journal.JournalStatus;
import java.io.IOException;

/**
 * One journal's part in a {@link DiskReserve}: how large its next snapshot will be, and whether it
 * should take one now to free disk space. One thread at a time reports a snapshot's progress.
 */
public final class DiskAccount implements AutoCloseable {
  private static final long MIN_GAIN_BYTES = 1 << 20;
  private static final long DRAFT_CHECK_BYTES = 512 << 10;

  /**
   * The journal that has the account. Any thread calls it while holding the reserve's lock, so no
   * method may take the engine.
   */
  public interface Holder {
    /** As {@link dev.millrace.broker.internal.journal.JournaledState#dataBytes}. */
    long dataBytes();

    JournalStatus status();

    /** Records that are accepted, but take no space yet. */
    default long unwrittenBytes() {
      return 0;
    }

    /** What the log may take beyond its records. */
    default long slackBytes() {
      return 0;
    }

    /** Whether a snapshot would free so many blocks of cold data that it pays. It is cheap. */
    default boolean hasUnusedBlocks() {
      return false;
    }

    /** What it stores beside its snapshot, the log after that, and its blocks. */
    default long otherBytes() {
      return 0;
    }

    default BlockUsage blocks() {
      return BlockUsage.NONE;
    }

    /** Says that {@link #wantsSnapshot} has become true. */
    void snapshotWanted();
  }

  final Holder holder;
  private final DiskReserve reserve;
  private volatile long dataBytesAtSnapshot;
  private volatile long draftBytes;
  private volatile long failedEstimateBytes;
  private volatile boolean running;
  private long dataBytesAtDraft;
  private volatile long estimateAtDraftBytes;

  DiskAccount(DiskReserve reserve, Holder holder) {
    this.reserve = reserve;
    this.holder = holder;
    dataBytesAtSnapshot = Math.max(holder.dataBytes(), holder.status().snapshotBytes());
  }

  /**
   * Whether a snapshot may free more than the headroom that is left, and enough to be worth
   * writing.
   */
  public boolean wantsSnapshot() {
    long gainBytes =
        Math.max(holder.status().logBytes(), dataBytesAtSnapshot - holder.dataBytes())
            + holder.blocks().reclaimableBytes();
    return !running
        && gainBytes > reserve.headroomBytes()
        && gainBytes >= Math.max(MIN_GAIN_BYTES, estimateSnapshotBytes() / 8);
  }

  /** Whether a snapshot is wanted, and so much smaller than one that failed that it may now fit. */
  public boolean wantsEarlyRetry() {
    return estimateSnapshotBytes() < failedEstimateBytes / 2 && wantsSnapshot();
  }

  /** Call it just before the state is frozen. */
  public void beginSnapshot() {
    dataBytesAtDraft = holder.dataBytes();
    estimateAtDraftBytes = estimateSnapshotBytes();
    running = true;
  }

  /**
   * Call it before each write to the draft.
   *
   * @throws IOException if the draft would leave no room for the log
   */
  public void drafting(int bytes) throws IOException {
    long before = draftBytes;
    draftBytes = before + bytes;
    if (draftBytes / DRAFT_CHECK_BYTES > before / DRAFT_CHECK_BYTES) {
      reserve.review();
      if (reserve.isNearlySpent()) {
        throw new IOException("No space left on device for a snapshot");
      }
    }
  }

  /**
   * Call it once the failed draft or the replaced files are deleted, and the holder's status is up
   * to date.
   */
  public void endSnapshot(boolean taken) {
    if (taken) {
      dataBytesAtSnapshot = dataBytesAtDraft;
    }
    failedEstimateBytes = taken ? 0 : estimateAtDraftBytes;
    draftBytes = 0;
    running = false;
    reserve.review();
  }

  @Override
  public void close() {
    reserve.remove(this);
  }

  /**
   * Takes the lower of two estimates. One is the data's heap, which is far too high for small
   * values. The other is the last snapshot plus the growth since. That growth is the log's or the
   * heap's, whichever is larger, since a command such as {@code COPY} logs little and adds much.
   */
  long estimateSnapshotBytes() {
    JournalStatus status = holder.status();
    long dataBytes = holder.dataBytes();
    long sinceBytes =
        Math.max(status.logBytes() + holder.unwrittenBytes(), dataBytes - dataBytesAtSnapshot);
    return Math.min(dataBytes, status.snapshotBytes() + sinceBytes);
  }

  /** The room to keep for a snapshot. A running one still writes what has since moved to blocks. */
  long neededSnapshotBytes() {
    return Math.max(estimateSnapshotBytes(), running ? estimateAtDraftBytes : 0);
  }

  long draftBytes() {
    return draftBytes;
  }

  /** Whether a snapshot runs, or starts as soon as its thread gets a turn. */
  boolean isSnapshotImminent() {
    return running || (failedEstimateBytes == 0 && wantsSnapshot());
  }

  boolean isSnapshotRunning() {
    return running;
  }
}
