package dev.millrace.broker.internal.jobs;

import static java.util.Objects.requireNonNull;

import dev.millrace.broker.internal.collection.RowTree;
import dev.millrace.broker.internal.effect.EffectReader;
import dev.millrace.broker.internal.effect.EffectSink;
import org.jspecify.annotations.Nullable;

/**
 * A store's cold jobs in a local snapshot, which holds their indexes and names their blocks.
 * Neither writing nor replaying it reads a block.
 */
final class ColdImage {
  // The numbers of the trees of rows. Those of the job indexes count up from zero.
  private static final int IDS = -1;
  private static final int GROUP_LINES = -2;

  private ColdImage() {}

  /** It must come before any hot job, because those may spill while the snapshot loads. */
  static void describeJobs(JobStore store, EffectSink out) {
    ColdJobs cold = requireNonNull(store.cold);
    cold.describeRuns(out);
    describeRows(cold.ids, IDS, out);
    for (int number = 0; number < store.indexes.length; number++) {
      describeRows(store.indexes[number].cold, number, out);
    }
    describeRows(store.groups.coldLines, GROUP_LINES, out);
    store.groups.byKey.forEach(
        group -> {
          if (group.coldCount > 0) {
            out.begin(QueueEffect.COLD_GROUP)
                .putBytes(group.key())
                .putLong(group.number)
                .putLong(group.coldCount);
          }
        });
  }

  /** The counts that replaying each job would have given. It must come after all hot jobs. */
  static void describeCounts(JobStore store, EffectSink out) {
    store.groups.byKey.forEach(
        group -> {
          if (group.running > 0) {
            out.begin(QueueEffect.GROUP_RUNNING).putBytes(group.key()).putLong(group.running);
          }
        });
    store.parentQueues.forEach(
        parents ->
            out.begin(QueueEffect.PARENT_QUEUE).putBytes(parents.key()).putLong(parents.children));
  }

  /** Says whether it knows the operation. */
  static boolean replay(JobStore store, int operation, EffectReader in) {
    switch (operation) {
      case QueueEffect.COLD_RUN -> store.cold = ColdJobs.replayRun(store.cold, in);
      case QueueEffect.COLD_ROWS -> rowsOf(store, in.getInt()).read(in);
      case QueueEffect.COLD_GROUP -> store.groups.adopt(in.getBytes(), in.getLong(), in.getInt());
      case QueueEffect.GROUP_RUNNING -> {
        JobGroup group = store.groups.beginUpdate(in.getBytes());
        group.running = in.getInt();
        store.groups.commitUpdate();
      }
      case QueueEffect.PARENT_QUEUE -> store.setParentQueue(in.getBytes(), in.getInt());
      default -> {
        return false;
      }
    }
    return true;
  }

  private static void describeRows(@Nullable RowTree rows, int number, EffectSink out) {
    if (rows != null) {
      rows.write(() -> out.begin(QueueEffect.COLD_ROWS).putLong(number));
    }
  }

  private static RowTree rowsOf(JobStore store, int number) {
    return switch (number) {
      case IDS -> requireNonNull(store.cold).ids;
      case GROUP_LINES -> store.groups.coldLines();
      default -> store.indexes[number].coldRows();
    };
  }
}
