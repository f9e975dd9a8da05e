package dev.millrace.broker.internal.jobs;

import org.jspecify.annotations.Nullable;

/**
 * Gives up a queue's finished work when memory is short: completed and cancelled jobs, events,
 * tombstones, and the receipts of takes. Failed jobs wait for a person, so they stay.
 */
final class HistoryTrimmer {
  private HistoryTrimmer() {}

  static long heapBytes(JobQueue queue) {
    return jobBytes(queue)
        + eventBytes(queue)
        + queue.store.tombstones.droppableBytes()
        + queue.receipts.entryBytes();
  }

  /**
   * Drops the oldest item of whichever kind takes most memory, until all kinds together fit in
   * {@code keptBytes}. It stops early at a job or an event from after {@code untilMillis}.
   */
  static void trim(@Nullable OpenQueue open, long keptBytes, long untilMillis) {
    while (open != null && heapBytes(open.queue) > keptBytes) {
      JobQueue queue = open.queue;
      long tombstoneBytes = queue.store.tombstones.droppableBytes();
      long mostBytes =
          Math.max(
              Math.max(jobBytes(queue), eventBytes(queue)),
              Math.max(tombstoneBytes, queue.receipts.entryBytes()));
      if (jobBytes(queue) == mostBytes) {
        JobState state = firstToFinish(queue);
        if (queue.at(state, 0).finishedAtMillis > untilMillis) {
          return;
        }
        open.trimOldest(state);
      } else if (eventBytes(queue) == mostBytes) {
        long id = queue.events.records.lastIdOfFirstChunk();
        if (queue.events.get(id).atMillis() > untilMillis) {
          return;
        }
        queue.dropEventsUpTo(id);
      } else if (tombstoneBytes == mostBytes) {
        queue.forgetOldestTombstone();
      } else {
        queue.remove(queue.receipts, queue.receipts.at(0).key());
      }
    }
  }

  private static JobState firstToFinish(JobQueue queue) {
    return finishOfOldest(queue, JobState.COMPLETED) <= finishOfOldest(queue, JobState.CANCELLED)
        ? JobState.COMPLETED
        : JobState.CANCELLED;
  }

  private static long finishOfOldest(JobQueue queue, JobState state) {
    return queue.count(state) == 0 ? Long.MAX_VALUE : queue.at(state, 0).finishEventId;
  }

  private static long jobBytes(JobQueue queue) {
    return queue.store.disposableBytes();
  }

  private static long eventBytes(JobQueue queue) {
    return queue.events.records.droppableBytes();
  }
}
