package dev.millrace.broker.internal.journal.chronicle;

import dev.millrace.broker.internal.journal.SyncPolicy;
import java.io.IOException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Appends records to the current {@link SegmentLog}, and gives each the position that callers see.
 *
 * <p>The sequences in the files have no gaps, while positions skip the records that a failure lost.
 * So the two differ by an offset, which is fixed for each log.
 *
 * <p>This object's lock keeps an append from touching a log that is being unmapped. It is taken
 * after the engine's lock, and no thread that holds it waits for the engine.
 */
final class LogHead {
  private static final Logger LOG = LoggerFactory.getLogger(ChronicleJournal.class);

  private final Positions positions;
  private final Runnable onFailure;
  private volatile @Nullable SegmentLog log;
  private volatile @Nullable String failure = "the journal is not open";
  private volatile long positionOffset;
  private volatile SyncPolicy policy;

  /** Until this position is durable, every record waits for a force, whatever the sync policy. */
  private long forceThrough;

  /** The newest position that had to wait for a force because of {@link #forceThrough}. */
  private volatile long leftToForce;

  /** The newest position whose signals have run. */
  private volatile long signalledThrough;

  LogHead(Positions positions, SyncPolicy policy, Runnable onFailure) {
    this.positions = positions;
    this.policy = policy;
    this.onFailure = onFailure;
  }

  synchronized long append(byte[] record, int length) {
    long position = positions.next();
    SegmentLog current = log;
    if (current == null || positions.isDown()) {
      onFailure.run();
      return position;
    }
    try {
      current.append(record, length);
      if (positions.durable() < forceThrough) {
        leftToForce = position;
      } else if (policy != SyncPolicy.ALWAYS) {
        positions.confirm(position);
      }
    } catch (IOException | RuntimeException | Error e) {
      fail(e);
    }
    return position;
  }

  synchronized void forceNextRecord() {
    forceThrough = positions.last() + 1;
  }

  boolean awaitsForce() {
    return leftToForce > signalledThrough;
  }

  /** Starts a new segment for a snapshot, or returns null if that cannot be done now. */
  synchronized SegmentLog.@Nullable Cut cut() {
    SegmentLog current = log;
    try {
      return current == null || positions.isDown() ? null : current.cut();
    } catch (IOException | RuntimeException | Error e) {
      fail(e);
      return null;
    }
  }

  /** Forces what has been appended and runs the signals. For one thread at a time. */
  void force(SegmentLog current) {
    try {
      long bytes = current.bytes();
      long sequence = current.sequence();
      current.force();
      if (positions.confirm(sequence + positionOffset)) {
        signalledThrough = sequence + positionOffset;
        positions.runSignals();
        current.markForced(sequence, bytes);
      }
    } catch (IOException | RuntimeException | Error e) {
      fail(e);
    }
  }

  /** Refuses writes, and marks the pending records as lost. Any thread may call. */
  void fail(Throwable cause) {
    String text =
        "the journal cannot be written: "
            + (cause instanceof IOException ? cause.getMessage() : cause.toString());
    boolean isNews = !text.equals(failure);
    failure = text;
    positions.fail();
    onFailure.run();
    if (isNews) {
      LOG.error("Refusing writes because {}", text);
    }
  }

  /**
   * Fails, and marks a new position as lost, so that reads are refused too until the state is
   * rebuilt.
   */
  synchronized void reset(Throwable cause) {
    positions.next();
    fail(cause);
  }

  /** Takes the log away. Records appended from now on are lost. */
  synchronized @Nullable SegmentLog detach() {
    SegmentLog detached = log;
    log = null;
    return detached;
  }

  /** Accepts records into a new log, unless one was lost since the state was rebuilt. */
  synchronized boolean attach(SegmentLog next) {
    if (!positions.resume()) {
      return false;
    }
    positionOffset = positions.last() - next.sequence();
    log = next;
    failure = null;
    return true;
  }

  /** The last sequence that was acknowledged. Valid from a failure until the next rebuild. */
  long committedSequence() {
    return positions.durable() - positionOffset;
  }

  void markClosed() {
    failure = "the journal is closed";
    positions.fail();
  }

  @Nullable String writeRefusal() {
    String cause = failure;
    SegmentLog current = log;
    return cause != null || current == null ? cause : current.shortage();
  }

  @Nullable SegmentLog log() {
    return log;
  }

  SyncPolicy policy() {
    return policy;
  }

  synchronized void policy(SyncPolicy policy) {
    this.policy = policy;
  }
}
