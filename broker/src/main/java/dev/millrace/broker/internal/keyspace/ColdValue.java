package dev.millrace.broker.internal.keyspace;

import dev.millrace.broker.internal.block.Block;
import dev.millrace.broker.internal.block.BlockAddress;
import dev.millrace.broker.internal.block.BlockStore;
import dev.millrace.broker.internal.bytes.Heap;
import dev.millrace.broker.internal.effect.EffectReader;
import dev.millrace.broker.internal.effect.EffectSink;
import dev.millrace.broker.internal.effect.EffectWriter;
import dev.millrace.broker.internal.types.StringValue;
import dev.millrace.broker.internal.types.Value;
import dev.millrace.broker.internal.types.ValueType;

/**
 * Stands for a value that has moved to disk whole. A lookup that reads the disk loads it.
 *
 * <p>A string's block is its bytes. Any other block is the value's seed, and then the effects that
 * describe it.
 */
final class ColdValue extends Value {
  private static final int HEAP_BYTES = Heap.objectBytes(24) + Block.HEAP_BYTES;

  final Block block;
  private final ValueType<?> type;

  ColdValue(ValueType<?> type, Block block) {
    this.type = type;
    this.block = block;
  }

  /** Writes the block for a value. */
  static BlockAddress write(Value value, BlockStore store, EffectWriter scratch) {
    if (value instanceof StringValue string) {
      return store.append(string.array(), string.offset(), string.length());
    }
    try {
      encode(value, scratch);
      return store.append(scratch.buffer(), 0, scratch.length());
    } finally {
      scratch.dropFirst(scratch.length());
    }
  }

  /** The value itself, unless it is cold. Then it is an unattached copy. Any thread may call. */
  static Value load(Value value) {
    if (!(value instanceof ColdValue cold)) {
      return value;
    }
    byte[] bytes = cold.block.read();
    if (cold.type.code() == StringValue.TYPE.code()) {
      return new StringValue(bytes);
    }
    return decode(cold.type, bytes, bytes.length);
  }

  /** An unattached copy of any value, with none of its data on disk. */
  static Value copyInHeap(Value value) {
    if (value instanceof ColdValue || value.diskBytes() == 0) {
      return load(value.fork());
    }
    EffectWriter effects = new EffectWriter();
    encode(value, effects);
    return decode(value.type(), effects.buffer(), effects.length());
  }

  private static void encode(Value value, EffectWriter out) {
    out.putLong(value.seed());
    value.describe(out::putLong);
  }

  private static Value decode(ValueType<?> type, byte[] bytes, int length) {
    EffectReader in = new EffectReader(bytes, length);
    Value loaded = type.factory().apply(in.getLong());
    while (in.hasMore()) {
      loaded.replay(in.getInt(), in);
    }
    return loaded;
  }

  @Override
  public ValueType<?> type() {
    return type;
  }

  @Override
  public String encoding() {
    return load(this).encoding();
  }

  @Override
  public boolean isEmpty() {
    return false;
  }

  @Override
  public long heapBytes() {
    return HEAP_BYTES;
  }

  @Override
  public long diskBytes() {
    return block.length();
  }

  @Override
  public ColdValue fork() {
    return new ColdValue(type, block);
  }

  @Override
  public void replay(int operation, EffectReader fields) {
    throw new IllegalStateException("a cold value was changed without being loaded");
  }

  @Override
  public void describe(EffectSink out) {
    load(this).describe(out);
  }
}
