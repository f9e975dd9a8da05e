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
    describeJobs(queue.store, out);
    // This comes first, since a group that nothing keeps alive forgets its state.
    queue.halts.describe(out);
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

  private static void describeJobs(JobStore store, EffectSink out) {
    if (store.cold == null || !out.namesBlocks()) {
      store.describeContent(out);
      store.revokedLeases.describe(out);
      return;
    }
    // Replaying a revoked lease looks for its job, which must not be on disk by then.
    store.revokedLeases.describe(out);
    ColdImage.describeJobs(store, out);
    store.forEachHot(stored -> JobImage.write(stored, out));
    ColdImage.describeCounts(store, out);
  }
}
