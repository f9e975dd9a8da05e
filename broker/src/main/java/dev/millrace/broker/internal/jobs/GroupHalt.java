package dev.millrace.broker.internal.jobs;

import dev.millrace.broker.internal.bytes.Heap;
import dev.millrace.broker.internal.collection.DeadlineEntry;
import dev.millrace.broker.internal.effect.EffectReader;
import dev.millrace.broker.internal.effect.EffectWriter;
import dev.millrace.broker.internal.effect.Fields;

/**
 * Says that a job has failed for good, and so halts its group. It is keyed by the job's id, and its
 * time is that of the failure. It outlasts the trimming of the job, since only a person may decide
 * that the group goes on.
 */
public final class GroupHalt extends DeadlineEntry {
  private static final int OBJECT_BYTES = Heap.objectBytes(104);

  final byte[] group;

  /** The job's place in line, to which it returns. */
  final long place;

  GroupHalt(byte[] jobId, long failedAtMillis, byte[] group, long place) {
    super(jobId, failedAtMillis);
    this.group = group;
    this.place = place;
  }

  public byte[] group() {
    return group;
  }

  @Override
  public long heapBytes() {
    return OBJECT_BYTES + Fields.heapBytes(key()) + Fields.heapBytes(group);
  }

  @Override
  public void write(EffectWriter out) {
    out.putBytes(key()).putLong(dueAtMillis).putBytes(group).putLong(place);
  }

  static GroupHalt read(EffectReader in) {
    return new GroupHalt(in.getBytes(), in.getLong(), in.getBytes(), in.getLong());
  }
}
