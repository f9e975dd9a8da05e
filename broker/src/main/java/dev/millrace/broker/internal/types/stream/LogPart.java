package dev.millrace.broker.internal.types.stream;

/** A stretch of a stream with a live entry: one block in the heap, or several on disk. */
sealed interface LogPart permits EntryBlock, ColdBlocks {
  /**
   * The id that it is sorted by. It is not above any of its entries, and outlasts their removal.
   */
  StreamId base();

  StreamId firstId();

  /** How many entries it has that are not removed. */
  int live();

  int blockCount();

  long heapBytes();

  /** Its blocks, for reading. Those on disk are read, and stay there. */
  Iterable<EntryBlock> blocks();
}
