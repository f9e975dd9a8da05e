package dev.millrace.broker.internal.jobs;

import dev.millrace.broker.internal.bytes.Heap;
import dev.millrace.broker.internal.effect.EffectReader;
import dev.millrace.broker.internal.effect.EffectWriter;
import dev.millrace.broker.internal.effect.Fields;
import org.jspecify.annotations.Nullable;

/**
 * What a parent knows of one child.
 *
 * @param queue null if it is the parent's own
 */
@SuppressWarnings("ArrayRecordComponent") // Children are never compared.
public record Child(
    byte @Nullable [] queue, byte[] id, FailPolicy onFail, Status status, byte @Nullable [] value) {
  private static final int OBJECT_BYTES = Heap.objectBytes(48);

  /** The order is stored. */
  public enum Status {
    PENDING,
    COMPLETED,
    FAILED,
    REMOVED,
    CANCELLED;

    /** Whether the child has ended without completing, and may yet be retried. */
    boolean isUnsuccessful() {
      return this == FAILED || this == CANCELLED;
    }
  }

  Child with(Status newStatus, byte @Nullable [] newValue) {
    return new Child(queue, id, onFail, newStatus, newValue);
  }

  /** Whether the parent cannot run before this child has. */
  boolean isAwaited() {
    return status == Status.PENDING || (status.isUnsuccessful() && onFail.needsSuccess());
  }

  long heapBytes() {
    return OBJECT_BYTES + Fields.heapBytes(queue) + Fields.heapBytes(id) + Fields.heapBytes(value);
  }

  void write(EffectWriter out) {
    Fields.putOptional(out, queue);
    out.putBytes(id).putLong(Fields.code(onFail)).putLong(Fields.code(status));
    Fields.putOptional(out, value);
  }

  static Child read(EffectReader in) {
    return new Child(
        Fields.getOptional(in),
        in.getBytes(),
        Fields.getEnum(in, FailPolicy.values()),
        Fields.getEnum(in, Status.values()),
        Fields.getOptional(in));
  }
}
