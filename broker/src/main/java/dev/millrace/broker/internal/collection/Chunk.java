package dev.millrace.broker.internal.collection;

/** Neighbouring elements of a list, in the heap or on disk. */
public sealed interface Chunk permits StringRun, ColdRun {
  int size();

  long heapBytes();

  /** The elements, for reading. A chunk on disk reads its block, and stays there. */
  Strings load();
}
