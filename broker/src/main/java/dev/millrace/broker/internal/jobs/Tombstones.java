package dev.millrace.broker.internal.jobs;

import dev.millrace.broker.internal.effect.EffectSink;
import org.jspecify.annotations.Nullable;

/**
 * What a queue remembers of the jobs that have gone: one bit for a job that simply completed, and a
 * record for any other.
 */
final class Tombstones {
  final TombstoneLog records;
  final TombstoneBlocks blocks;

  Tombstones(long seed) {
    records = new TombstoneLog(seed);
    blocks = new TombstoneBlocks(seed);
  }

  /** Forks the original. */
  Tombstones(Tombstones original) {
    records = new TombstoneLog(original.records);
    blocks = new TombstoneBlocks(original.blocks);
  }

  int size() {
    return records.size() + blocks.size();
  }

  long oldestAtMillis() {
    return Math.min(records.oldestAtMillis(), blocks.oldestAtMillis());
  }

  long heapBytes() {
    return records.heapBytes() + blocks.heapBytes();
  }

  long droppableBytes() {
    return records.droppableBytes() + blocks.droppableBytes();
  }

  @Nullable Tombstone find(byte[] jobId) {
    Tombstone tombstone = records.find(jobId);
    if (tombstone != null && !tombstone.isErasure()) {
      return tombstone;
    }
    return blocks.contains(jobId) ? Tombstone.ofPlainCompletion(jobId) : null;
  }

  void add(Job job, long nowMillis) {
    // After a failure or a stall, an earlier holder may still answer, so the token must be kept.
    boolean fitsBit =
        job.options.hasSerialId
            && job.state == JobState.COMPLETED
            && job.result == null
            && job.failures + job.stalls == 0;
    if (!fitsBit || !blocks.add(job.key(), nowMillis)) {
      records.add(Tombstone.of(job, nowMillis));
    }
  }

  /** Makes the id unknown. */
  void erase(byte[] jobId, long nowMillis) {
    blocks.remove(jobId);
    if (find(jobId) != null) {
      records.add(Tombstone.erasure(jobId, nowMillis));
    }
  }

  /** Forgets one record, or one block with all its ids. */
  void forgetOldest() {
    if (blocks.size() > 0 && blocks.oldestAtMillis() < records.oldestAtMillis()) {
      blocks.forgetOldest();
    } else {
      records.forgetOldest();
    }
  }

  void describe(EffectSink out) {
    records.forEach(tombstone -> tombstone.write(out.begin(QueueEffect.TOMBSTONE)));
    blocks.describe(out);
  }
}
