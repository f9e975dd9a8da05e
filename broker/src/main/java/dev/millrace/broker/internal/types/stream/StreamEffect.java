package dev.millrace.broker.internal.types.stream;

/** The codes of a stream's effects. They are part of the stored format. */
final class StreamEffect {
  static final int APPEND = 0;
  static final int REMOVE_FIRST = 1;
  static final int REMOVE = 2;
  static final int SET_HISTORY = 3;
  static final int BLOCK = 4;
  static final int CREATE_GROUP = 5;
  static final int DESTROY_GROUP = 6;

  // These start with a group's name.
  static final int MOVE_GROUP = 7;
  static final int PUT_CONSUMER = 8;
  static final int DELETE_CONSUMER = 9;
  static final int DELIVER = 10;
  static final int ASSIGN = 11;
  static final int ACKNOWLEDGE = 12;

  static final int CONFIGURE_RECEIPTS = 13;
  static final int ADD_RECEIPT = 14;
  static final int EXPIRE_RECEIPTS = 15;
  static final int SET_RECEIPT_COUNTS = 16;

  /** Only in a local snapshot. */
  static final int COLD_BLOCKS = 17;

  private StreamEffect() {}
}
