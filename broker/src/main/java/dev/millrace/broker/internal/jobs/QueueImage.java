package dev.millrace.broker.internal.jobs;

import dev.millrace.broker.internal.effect.EffectSink;
import dev.millrace.broker.internal.effect.Fields;
import java.util.List;

/**
 * A whole queue as the effects that rebuild it. It only reads, since it runs outside the engine.
 */
final class QueueImage {
  private QueueImage() {}

  static void describe(JobQueue queue, EffectSink out) {
    for (QueueSetting setting : QueueSetting.values()) {
      out.begin(QueueEffect.SETTING).putLong(Fields.code(setting)).putLong(queue.get(setting));
    }
    queue.store.forEach(stored -> describeJob(stored, out));
    queue.store.revokedLeases.describe(out);
    queue.store.groups.byKey.forEach(
        group -> group.writeState(out.begin(QueueEffect.GROUP).putBytes(group.key())));
    queue.store.tombstones.describe(out);
    out.begin(QueueEffect.EVENTS_AFTER).putLong(queue.events.trimmedId());
    for (long id = queue.events.trimmedId() + 1; id <= queue.events.lastId(); id++) {
      queue.events.get(id).write(out.begin(QueueEffect.EVENT));
    }
    queue.claims.describe(out);
    queue.receipts.describe(out);
    queue.producers.describe(out);
    queue.schedules.describe(out);
    if (queue.isSharded()) {
      List<byte[]> partitions = queue.partitions();
      partitions.forEach(out.begin(QueueEffect.PARTITIONS).putLong(partitions.size())::putBytes);
    }
    // Last, because replaying the rest moves some of them.
    for (QueueVariable variable : QueueVariable.values()) {
      out.begin(QueueEffect.VARIABLE).putLong(Fields.code(variable)).putLong(queue.get(variable));
    }
  }

  private static void describeJob(Object stored, EffectSink out) {
    if (!(stored instanceof Job job)) {
      out.begin(QueueEffect.ADD).putBytes((byte[]) stored);
      return;
    }
    out.begin(QueueEffect.ADD).putBytes(job.packed);
    job.writeState(out.begin(QueueEffect.STATE).putBytes(job.key()));
    for (byte[] line : job.logLines) {
      out.begin(QueueEffect.LOG).putBytes(job.key()).putBytes(line);
    }
    for (int index = 0; index < job.childCount(); index++) {
      job.child(index).write(out.begin(QueueEffect.CHILD).putBytes(job.key()).putLong(index));
    }
  }
}
