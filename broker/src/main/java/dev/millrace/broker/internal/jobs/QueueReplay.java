package dev.millrace.broker.internal.jobs;

import dev.millrace.broker.internal.collection.DeadlineIndex;
import dev.millrace.broker.internal.effect.EffectReader;
import dev.millrace.broker.internal.effect.Fields;

/** Applies a queue's recorded effects, by calling the steps that recorded them. */
final class QueueReplay {
  private QueueReplay() {}

  /** Says whether it knows the operation. */
  static boolean apply(JobQueue queue, int operation, EffectReader in) {
    switch (operation) {
      case QueueEffect.ADD -> queue.add(Job.of(in.getBytes()));
      case QueueEffect.STATE -> {
        Job job = queue.beginUpdate(queue.require(in.getBytes()));
        job.readState(in);
        queue.commitUpdate(job);
      }
      case QueueEffect.EVENT -> queue.append(EventLog.Entry.read(in));
      case QueueEffect.TRIM ->
          queue.trimOldest(queue.at(Fields.getEnum(in, JobState.values()), 0), in.getLong());
      case QueueEffect.FORGET -> queue.forgetOldestTombstone();
      case QueueEffect.DROP_EVENTS -> queue.dropEventsUpTo(in.getLong());
      case QueueEffect.VARIABLE ->
          queue.set(Fields.getEnum(in, QueueVariable.values()), in.getLong());
      case QueueEffect.GROUP -> {
        JobGroup group = queue.store.groups.beginUpdate(in.getBytes());
        group.readState(in);
        queue.recordGroup(group);
        queue.store.groups.commitUpdate();
      }
      case QueueEffect.DELETE -> queue.delete(queue.require(in.getBytes()));
      case QueueEffect.TOMBSTONE_JOB -> queue.tombstone(queue.require(in.getBytes()), in.getLong());
      case QueueEffect.TOMBSTONE -> queue.store.tombstones.records.add(Tombstone.read(in));
      case QueueEffect.TOMBSTONE_BLOCK ->
          queue.store.tombstones.blocks.put(TombstoneBlocks.Block.read(in));
      case QueueEffect.ERASE_TOMBSTONE -> queue.eraseTombstone(in.getBytes(), in.getLong());
      case QueueEffect.PRODUCER -> queue.put(queue.producers, ProducerState.read(in));
      case QueueEffect.PRODUCER_UPDATE -> queue.recordSerials(ProducerState.Update.read(in));
      case QueueEffect.REPACK -> queue.repack(Job.of(in.getBytes()));
      case QueueEffect.ATTEMPT -> queue.appendAttempt(in.getBytes(), in.getBytes());
      case QueueEffect.LOG -> queue.appendLogLine(in.getBytes(), in.getBytes());
      case QueueEffect.REPLACE -> queue.replace(Job.of(in.getBytes()));
      case QueueEffect.COLD_CHILD -> queue.putChild(in.getBytes(), in.getInt(), Child.readCold(in));
      case QueueEffect.CHILD -> queue.putChild(in.getBytes(), in.getInt(), Child.read(in));
      case QueueEffect.SETTING ->
          queue.set(Fields.getEnum(in, QueueSetting.values()), in.getLong());
      case QueueEffect.EVENTS_AFTER -> queue.events.records.startAfter(in.getLong());
      case QueueEffect.HALT -> queue.putHalt(GroupHalt.read(in));
      case QueueEffect.DROP_HALT -> queue.dropHalt(in.getBytes());
      case QueueEffect.CLAIM -> queue.put(queue.claims, DedupClaim.read(in));
      case QueueEffect.RECEIPT -> queue.put(queue.receipts, TakeReceipt.read(in));
      case QueueEffect.SCHEDULE -> {
        queue.put(queue.schedules, Scheduler.read(in));
        queue.scheduleTimer.beginReview();
      }
      case QueueEffect.REMOVE_ENTRY -> queue.remove(indexOf(queue, in.getInt()), in.getBytes());
      case QueueEffect.PARTITIONS -> queue.shard(PartitionRules.read(in));
      case QueueEffect.REVOKED_LEASE -> queue.putRevokedLease(RevokedLease.read(in));
      case QueueEffect.DROP_REVOKED_LEASE -> queue.dropRevokedLease(in.getBytes());
      case QueueEffect.PROMOTE ->
          queue.promotePacked(queue.require(in.getBytes()), in.getLong(), Job.UNSET);
      case QueueEffect.PROMOTE_AT ->
          queue.promotePacked(queue.require(in.getBytes()), in.getLong(), in.getLong());
      default -> {
        return ColdImage.replay(queue.store, operation, in);
      }
    }
    return true;
  }

  private static DeadlineIndex<?> indexOf(JobQueue queue, int operation) {
    return switch (operation) {
      case QueueEffect.CLAIM -> queue.claims;
      case QueueEffect.RECEIPT -> queue.receipts;
      case QueueEffect.PRODUCER -> queue.producers;
      case QueueEffect.SCHEDULE -> queue.schedules;
      default -> throw new IllegalArgumentException("unknown queue index " + operation);
    };
  }
}
