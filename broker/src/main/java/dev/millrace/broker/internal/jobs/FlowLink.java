package dev.millrace.broker.internal.jobs;

import dev.millrace.broker.internal.bytes.Heap;
import dev.millrace.broker.internal.effect.EffectReader;
import dev.millrace.broker.internal.effect.EffectWriter;
import dev.millrace.broker.internal.effect.Fields;
import org.jspecify.annotations.Nullable;

/**
 * A job's part in a flow.
 *
 * @param flowId the same throughout a flow, so that a later job with a reused id is no relative
 * @param parentId null for the root
 * @param parentQueue null if it is the job's own, which keeps the link whole across a rename
 * @param index the job's position among its parent's children
 */
@SuppressWarnings("ArrayRecordComponent") // Links are never compared.
public record FlowLink(
    long flowId,
    byte @Nullable [] parentId,
    byte @Nullable [] parentQueue,
    int index,
    FailPolicy onFail) {
  private static final int OBJECT_BYTES = Heap.objectBytes(40);

  long heapBytes() {
    return OBJECT_BYTES + Fields.heapBytes(parentId) + Fields.heapBytes(parentQueue);
  }

  void write(EffectWriter out) {
    out.putLong(flowId);
    Fields.putOptional(out, parentId);
    Fields.putOptional(out, parentQueue);
    out.putLong(index).putLong(Fields.code(onFail));
  }

  static FlowLink read(EffectReader in) {
    return new FlowLink(
        in.getLong(),
        Fields.getOptional(in),
        Fields.getOptional(in),
        in.getInt(),
        Fields.getEnum(in, FailPolicy.values()));
  }
}
