package dev.millrace.broker.internal.command;

import dev.millrace.broker.internal.config.HeapShares;

/** What a handler may know of the memory, and tell it. Only the engine's holder may call. */
public interface StepMemory {
  /** How the heap is divided, given the present data. */
  HeapShares heap();

  /** The most that one command should add to the data by delivering jobs or entries. */
  long deliveryRoomBytes();

  /** Whether effects are kept for a journal, and so take memory. */
  boolean keepsEffects();

  /** Says that the running step is about to take this many bytes, which its arguments hide. */
  void expect(long bytes);

  /** Lets the running step go past the limit, because work that has begun depends on it. */
  void useReserve();
}
