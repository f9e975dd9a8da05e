package dev.millrace.broker.internal.jobs;

/**
 * The codes of a queue's effects. They are stored, so none may ever change its meaning. Each
 * comment lists the fields that follow the code.
 */
final class QueueEffect {
  /** A packed job. */
  static final int ADD = 0;

  /** Id, state. */
  static final int STATE = 1;

  /** Type, time, job id, detail. */
  static final int EVENT = 2;

  /** Finished state, time. Replaces the oldest job of that state with a tombstone. */
  static final int TRIM = 3;

  /** Drops the oldest tombstone. */
  static final int FORGET = 4;

  /** Variable, value. */
  static final int VARIABLE = 5;

  /** Key, state. */
  static final int GROUP = 6;

  /** Id. */
  static final int DELETE = 7;

  /** Id, time. Replaces the job with a tombstone. */
  static final int TOMBSTONE_JOB = 8;

  /** A tombstone. */
  static final int TOMBSTONE = 9;

  /** A packed job, whose options and payload replace those of the job with its id. */
  static final int REPACK = 10;

  /** Id, line. */
  static final int LOG = 11;

  /** Parent id, index, child. */
  static final int CHILD = 12;

  /** Setting, value. */
  static final int SETTING = 13;

  /** The id before the first event. */
  static final int EVENTS_AFTER = 14;

  /** A {@link DedupClaim}. */
  static final int CLAIM = 15;

  /** A {@link TakeReceipt}. */
  static final int RECEIPT = 16;

  /** A schedule. */
  static final int SCHEDULE = 17;

  /** The code of the effect that stored an entry in a deadline index, and the entry's key. */
  static final int REMOVE_ENTRY = 18;

  /** A count, and so many keys. */
  static final int PARTITIONS = 19;

  /** A {@link RevokedLease}. */
  static final int REVOKED_LEASE = 20;

  /** The key of a revoked lease. */
  static final int DROP_REVOKED_LEASE = 21;

  /** Id, place. It is {@link #PROMOTE_AT} without the time, and is no longer written. */
  static final int PROMOTE = 22;

  /** The id of the last event that is dropped. */
  static final int DROP_EVENTS = 23;

  /** Id, a packed {@link Attempt}. */
  static final int ATTEMPT = 30;

  /** A whole {@link ProducerState}. */
  static final int PRODUCER = 40;

  /** Producer, time, its oldest awaited serial, and a range of serials that have now run. */
  static final int PRODUCER_UPDATE = 41;

  /** Key, time, and the bits of 64 tombstones. */
  static final int TOMBSTONE_BLOCK = 42;

  /** Id, time. The id's tombstone no longer counts. */
  static final int ERASE_TOMBSTONE = 43;

  // Only a local snapshot holds the next five, which ColdImage writes.

  /** The seed of the ids' hashes, a run's number, and the {@link JobRun}. */
  static final int COLD_RUN = 50;

  /** The number of a tree of rows, and its next leaf. */
  static final int COLD_ROWS = 51;

  /** A group's key, the number that marks its rows, and their count. */
  static final int COLD_GROUP = 52;

  /** A group's key, and how many of its slots are in use. */
  static final int GROUP_RUNNING = 53;

  /** A queue's name, and how many jobs here have their parent there. */
  static final int PARENT_QUEUE = 54;

  /** A {@link GroupHalt}. */
  static final int HALT = 60;

  /** The id of a job whose halt ends. */
  static final int DROP_HALT = 61;

  /** Id, place, time. Makes a delayed job wait, and leaves it packed. */
  static final int PROMOTE_AT = 62;

  /** A packed job, which replaces the job with its id and takes over its children. */
  static final int REPLACE = 63;

  /**
   * As {@link #CHILD} without a value, and then the value's block. Only a local snapshot has it.
   */
  static final int COLD_CHILD = 64;

  private QueueEffect() {}
}
