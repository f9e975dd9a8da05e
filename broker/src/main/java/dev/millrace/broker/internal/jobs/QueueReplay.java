package dev.millrace.broker.internal.jobs;

import dev.millrace.broker.internal.effect.EffectReader;

/** Applies a queue's recorded effects, by calling the steps that recorded them. */
final class QueueReplay {
  private QueueReplay() {}

  /** Says whether it knows the operation. */
  static boolean apply(JobQueue queue, int operation, EffectReader in) {
    switch (operation) {
      case QueueEffect.ADD -> queue.add(Job.of(in.getBytes()));
      case QueueEffect.STATE -> {
        Job job = queue.lift(queue.require(in.getBytes()));
        job.readState(in);
        queue.file(job);
      }
      case QueueEffect.EVENT -> queue.append(EventLog.Entry.read(in));
      case QueueEffect.TRIM ->
          queue.trimOldest(Fields.getEnum(in, JobState.values()), in.getLong());
      case QueueEffect.FORGET -> queue.forgetOldestTombstone();
      case QueueEffect.DROP_EVENTS -> queue.dropEventsUpTo(in.getLong());
      case QueueEffect.REGISTER -> queue.set(Fields.getEnum(in, Register.values()), in.getLong());
      case QueueEffect.GROUP -> {
        JobGroup group = queue.store.groups.lift(in.getBytes());
        group.readState(in);
        queue.recordGroup(group);
        queue.store.groups.settle();
      }
      case QueueEffect.DELETE -> queue.delete(queue.require(in.getBytes()));
      case QueueEffect.BURY -> queue.bury(queue.require(in.getBytes()), in.getLong());
      case QueueEffect.TOMBSTONE -> queue.store.tombstones.records.add(Tombstone.read(in));
      case QueueEffect.TOMBSTONE_BLOCK ->
          queue.store.tombstones.blocks.put(TombstoneBlocks.Block.read(in));
      case QueueEffect.ERASE_TOMBSTONE -> queue.eraseTombstone(in.getBytes(), in.getLong());
      case QueueEffect.MARK -> queue.put(queue.marks, Mark.read(in));
      case QueueEffect.MARK_UPDATE -> queue.mark(Mark.Update.read(in));
      case QueueEffect.REPACK -> queue.repack(Job.of(in.getBytes()));
      case QueueEffect.LOG -> queue.appendLogLine(in.getBytes(), in.getBytes());
      case QueueEffect.CHILD -> queue.putChild(in.getBytes(), in.getInt(), Child.read(in));
      case QueueEffect.SETTING ->
          queue.set(Fields.getEnum(in, QueueSetting.values()), in.getLong());
      case QueueEffect.EVENTS_AFTER -> queue.events.records.startAfter(in.getLong());
      case QueueEffect.CLAIM -> queue.put(queue.claims, Note.read(in));
      case QueueEffect.RECEIPT -> queue.put(queue.receipts, Note.read(in));
      case QueueEffect.SCHEDULE -> {
        queue.put(queue.schedules, Schedule.read(in));
        queue.scheduleTimer.beginReview();
      }
      case QueueEffect.UNLIST -> queue.remove(agenda(queue, in.getInt()), in.getBytes());
      case QueueEffect.PARTITIONS -> queue.shard(PartitionKeys.read(in));
      case QueueEffect.HOLD -> queue.hold(Hold.read(in));
      case QueueEffect.RELEASE -> queue.release(in.getBytes());
      case QueueEffect.PROMOTE -> queue.promotePacked(queue.require(in.getBytes()), in.getLong());
      default -> {
        return false;
      }
    }
    return true;
  }

  private static Agenda<?> agenda(JobQueue queue, int operation) {
    return switch (operation) {
      case QueueEffect.CLAIM -> queue.claims;
      case QueueEffect.RECEIPT -> queue.receipts;
      case QueueEffect.MARK -> queue.marks;
      case QueueEffect.SCHEDULE -> queue.schedules;
      default -> throw new IllegalArgumentException("unknown queue agenda " + operation);
    };
  }
}
