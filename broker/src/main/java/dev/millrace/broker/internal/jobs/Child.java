package dev.millrace.broker.internal.jobs;

import static java.util.Objects.requireNonNull;

import dev.millrace.broker.internal.block.Block;
import dev.millrace.broker.internal.block.BlockStore;
import dev.millrace.broker.internal.bytes.Heap;
import dev.millrace.broker.internal.effect.EffectReader;
import dev.millrace.broker.internal.effect.EffectWriter;
import dev.millrace.broker.internal.effect.Fields;
import org.jspecify.annotations.Nullable;

/**
 * What a parent knows of one child. Its <em>value</em> is its result or the reason of its failure.
 *
 * @param queue null if it is the parent's own
 * @param hotValue null if it has none, or that is on disk
 * @param coldValue null unless its value is on disk
 */
@SuppressWarnings("ArrayRecordComponent") // Children are never compared.
public record Child(
    byte @Nullable [] queue,
    byte[] id,
    FailPolicy onFail,
    Status status,
    byte @Nullable [] hotValue,
    @Nullable Block coldValue) {
  private static final int OBJECT_BYTES = Heap.objectBytes(52);

  /** A shorter value takes hardly more heap than the handle of a block. */
  private static final int MIN_SPILLED_BYTES = 128;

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

  static Child pending(byte @Nullable [] queue, byte[] id, FailPolicy onFail) {
    return new Child(queue, id, onFail, Status.PENDING, null, null);
  }

  /** It may read the disk. The array must not be changed. */
  public byte @Nullable [] value() {
    return coldValue == null ? hotValue : coldValue.read();
  }

  /** The length of its value, without reading that. */
  public int valueLength() {
    return hotValue == null ? diskBytes() : hotValue.length;
  }

  Child with(Status newStatus, byte @Nullable [] newValue) {
    return new Child(queue, id, onFail, newStatus, newValue, null);
  }

  /** Whether the parent cannot run before this child has. */
  boolean isAwaited() {
    return status == Status.PENDING || (status.isUnsuccessful() && onFail.needsSuccess());
  }

  long heapBytes() {
    return OBJECT_BYTES
        + Fields.heapBytes(queue)
        + Fields.heapBytes(id)
        + (coldValue == null ? Fields.heapBytes(hotValue) : Block.HEAP_BYTES);
  }

  int spillableBytes() {
    return hotValue == null || hotValue.length < MIN_SPILLED_BYTES ? 0 : hotValue.length;
  }

  int diskBytes() {
    return coldValue == null ? 0 : coldValue.length();
  }

  /** The same child, with its value on disk. */
  Child spilled(BlockStore store) {
    return withCold(store.write(requireNonNull(hotValue), hotValue.length));
  }

  /** Writes the value itself, wherever it is. */
  void write(EffectWriter out) {
    Fields.putOptional(out, queue);
    out.putBytes(id).putLong(Fields.code(onFail)).putLong(Fields.code(status));
    Fields.putOptional(out, value());
  }

  static Child read(EffectReader in) {
    return new Child(
        Fields.getOptional(in),
        in.getBytes(),
        Fields.getEnum(in, FailPolicy.values()),
        Fields.getEnum(in, Status.values()),
        Fields.getOptional(in),
        null);
  }

  /** Names the block of its value, which is on disk. */
  void writeCold(EffectWriter out) {
    with(status, null).write(out);
    out.putBlock(requireNonNull(coldValue));
  }

  static Child readCold(EffectReader in) {
    return read(in).withCold(in.getBlock());
  }

  private Child withCold(Block block) {
    return new Child(queue, id, onFail, status, null, block);
  }
}
