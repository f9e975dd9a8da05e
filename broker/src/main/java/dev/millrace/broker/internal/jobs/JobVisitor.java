package dev.millrace.broker.internal.jobs;

import dev.millrace.broker.internal.block.DamagedBlockException;

/** Sees the jobs of an index in their order, each in its stored form. */
@FunctionalInterface
interface JobVisitor {
  void accept(Object stored);

  /** Stands for a job whose block is damaged. The visit goes on if this returns. */
  default void unreadable(DamagedBlockException damage) {
    throw damage;
  }
}
