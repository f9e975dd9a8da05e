package dev.millrace.broker.internal.journal;

import dev.millrace.broker.journal.JournalException;
import org.jspecify.annotations.Nullable;

/**
 * An ordered log of records, each of which is recovered whole or not at all.
 *
 * <p>A position names a record. Positions only grow and are never reused while this object lives,
 * not even after a failure, so a reply held for a lost record can never pass as durable.
 */
public interface Journal extends AutoCloseable {
  /**
   * Replays what is committed into {@code state}, then accepts appends. From then on the journal
   * calls {@code state} from its own threads to take snapshots and to reset it after a failure.
   *
   * @throws JournalException if the stored data cannot be used, naming the cause
   */
  void open(JournaledState state);

  /** Whether records are kept at all. If not, the engine does not encode them. */
  boolean keepsRecords();

  /**
   * Copies one record into the log and returns its position. It never throws and never waits for
   * the disk: a failure shows as {@link Durability#LOST}. Call it only while holding the engine.
   */
  long append(byte[] record, int length);

  /**
   * The position that must be durable before anything read from the engine now may leave. Call it
   * only while holding the engine.
   */
  long readBarrier();

  /** What has become of a position. Any thread may call; it takes no lock. */
  Durability durability(long position);

  /**
   * Runs {@code signal} once {@code position} is no longer pending: at once if that is so already,
   * otherwise on the thread that forces it. So the signal may only wake another thread. Any thread
   * may call. A journal may put off the force of a record until somebody asks for it in this way.
   */
  void whenSettled(long position, Runnable signal);

  /**
   * Makes the pending records durable on the caller's thread, if that should take little time. A
   * caller with nothing else to do then saves waking a thread, and being woken. Do not hold the
   * engine.
   */
  default void forceIfQuick() {}

  /** Why a write may not run now, or null if it may. Called before every write, so it is cheap. */
  @Nullable String writeRefusal();

  /**
   * Null while the disk has room for more data. Otherwise sentences that say which limit was met
   * and what to do; the room that is left is kept for writes that do not grow the data. Any thread
   * may call, and it is cheap.
   */
  default @Nullable String diskShortage() {
    return null;
  }

  /**
   * Whether finished work should be given up for disk space. That is so during a {@linkplain
   * #diskShortage shortage}, and also when another replica's disk is short. Any thread may call,
   * and it is cheap.
   */
  default boolean isDiskTight() {
    return diskShortage() != null;
  }

  /** Bounds the data directory, as {@code maxdisk} does. Zero leaves that to the file system. */
  default void diskLimit(long bytes) {}

  /** Null if nothing is stored, or no limit is known. Any thread may call. */
  default @Nullable DiskStatus diskStatus() {
    return null;
  }

  /**
   * Waits, for a bounded time, while the unsynced backlog is at its limit. Writers call it after
   * releasing the engine.
   */
  void awaitCapacity();

  /**
   * Says that the engine holds changes that no record describes. The journal acts as after a failed
   * append: until one of its threads has rebuilt the state from the records appended so far, writes
   * are refused and the read barrier is lost. Call it only while holding the engine.
   */
  void reset(Throwable cause);

  /** Changes when records count as durable. Any thread may call. */
  void syncPolicy(SyncPolicy policy);

  /**
   * Sets when a snapshot starts by itself: once the records since the last one exceed both {@code
   * minimumBytes} and {@code growthPercent} of its size. A percentage of 0 means never.
   */
  void snapshotThreshold(long minimumBytes, int growthPercent);

  /** Starts a snapshot in the background, or returns false if one is under way. Never blocks. */
  boolean startSnapshot();

  /**
   * Sets the one action that follows each snapshot, whether or not it succeeded. It runs on the
   * snapshot's thread, and may take the engine.
   */
  default void afterEachSnapshot(Runnable action) {}

  /**
   * Keeps the next record pending until it is forced, whatever the sync policy. Call it only while
   * holding the engine.
   */
  default void forceNextRecord() {}

  /**
   * Null unless this journal is one of several replicas. If it is, {@link #writeRefusal} gives a
   * whole error line. Any thread may call.
   */
  default @Nullable Replication replication() {
    return null;
  }

  /** The most heap that its buffers take. */
  default long bufferBytes() {
    return 0;
  }

  /** Figures for {@code INFO}. Any thread may call. */
  JournalStatus status();

  /** Makes every appended record durable and ends the journal's threads. Do not hold the engine. */
  @Override
  void close();
}
