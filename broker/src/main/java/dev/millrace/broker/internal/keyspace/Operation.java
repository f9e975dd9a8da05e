package dev.millrace.broker.internal.keyspace;

/** The codes that begin effects. They are stored, so none may ever change its meaning. */
final class Operation {
  /** Database, key, value, deadline. */
  static final int SET_STRING = 1;

  /** Database, key. */
  static final int DELETE = 2;

  /** Database, key, deadline. */
  static final int EXPIRE_AT = 3;

  /** Database, key, type. Makes an empty value with no deadline, and selects it. */
  static final int CREATE = 4;

  /** Database, key. Names the value that the following value effects change. */
  static final int SELECT = 5;

  /** Database, key, target database, target key. */
  static final int MOVE = 6;

  /** Database, key, target database, target key. */
  static final int COPY = 7;

  /** Database. */
  static final int FLUSH = 8;

  /** Database, other database. */
  static final int SWAP = 9;

  /** Section, name, value. */
  static final int PUT_METADATA = 10;

  /** Section, name. */
  static final int REMOVE_METADATA = 11;

  /** Index, cursor, fingerprint. Only in snapshots; see {@link CursorMarks}. */
  static final int CURSOR_MARK = 12;

  /** Database, key, type, block, deadline. Only in local snapshots; see {@link ColdValue}. */
  static final int COLD_VALUE = 13;

  /**
   * Database, seed, number of keys. Only in local snapshots, before the keys of a large database.
   * Those are in the order of their hashes under that seed, so they fill the table from one end to
   * the other, with no cache miss and no resize.
   */
  static final int TABLE_SHAPE = 14;

  /** From here on, the selected value's own codes. */
  static final int FIRST_OF_VALUE = 24;

  private Operation() {}
}
