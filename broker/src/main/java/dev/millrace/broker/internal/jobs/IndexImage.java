package dev.millrace.broker.internal.jobs;

import dev.millrace.broker.internal.block.DamagedBlockException;
import dev.millrace.broker.internal.bytes.Bytes;
import dev.millrace.broker.internal.effect.EffectSink;
import org.jspecify.annotations.Nullable;

/**
 * Describes the jobs of one index with their content. The id of a job that cannot be read is lost
 * with it, so each stretch of such jobs is named by its neighbours.
 */
final class IndexImage implements JobVisitor {
  private final String state;
  private final EffectSink out;
  private @Nullable Object previous;
  private @Nullable DamagedBlockException damage;
  private int lostCount;

  private IndexImage(String state, EffectSink out) {
    this.state = state;
    this.out = out;
  }

  static void describe(
      JobIndex index, String state, ColdJobs.@Nullable Reader reader, EffectSink out) {
    IndexImage image = new IndexImage(state, out);
    index.forEach(reader, image);
    image.endGap(null);
  }

  @Override
  public void accept(Object stored) {
    endGap(stored);
    JobImage.write(stored, out);
    previous = stored;
  }

  @Override
  public void unreadable(DamagedBlockException cause) {
    damage = cause;
    lostCount++;
  }

  private void endGap(@Nullable Object next) {
    if (damage != null) {
      out.leaveOut(
          (lostCount + " " + state + (lostCount == 1 ? " job" : " jobs"))
              + (previous == null ? "" : " after " + idOf(previous))
              + (previous == null || next == null ? "" : " and")
              + (next == null ? "" : " before " + idOf(next)),
          damage);
      damage = null;
      lostCount = 0;
    }
  }

  private static String idOf(Object stored) {
    return Bytes.quote((stored instanceof Job job ? job : Job.of((byte[]) stored)).key());
  }
}
