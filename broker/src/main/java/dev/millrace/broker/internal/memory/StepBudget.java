package dev.millrace.broker.internal.memory;

import dev.millrace.broker.internal.command.StepMemory;
import dev.millrace.broker.internal.config.HeapShares;

/** The part of {@link MemoryLimit} and {@link Admission} that handlers see. */
public record StepBudget(MemoryLimit limit, Admission admission, boolean keepsEffects)
    implements StepMemory {
  @Override
  public HeapShares heap() {
    return limit.heap();
  }

  @Override
  public long deliveryRoomBytes() {
    return limit.deliveryRoomBytes();
  }

  @Override
  public void expect(long bytes) {
    admission.expect(bytes);
  }

  @Override
  public void useReserve() {
    admission.useReserve();
  }
}
