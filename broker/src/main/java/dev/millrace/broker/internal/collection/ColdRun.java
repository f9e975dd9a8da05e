package dev.millrace.broker.internal.collection;

import dev.millrace.broker.internal.block.Block;
import dev.millrace.broker.internal.block.BlockStore;
import dev.millrace.broker.internal.bytes.Heap;
import dev.millrace.broker.internal.effect.EffectReader;
import dev.millrace.broker.internal.effect.EffectWriter;
import dev.millrace.broker.internal.reply.BulkSink;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;
import java.util.function.Consumer;

/**
 * A chunk on disk: a range of the strings in one block. It never changes. Dropping strings at an
 * end only narrows the range, so that reads and writes nothing.
 *
 * <p>A block begins with the big-endian 16-bit offset of each string, and that of its own end. The
 * strings follow side by side. A large string instead has a block to itself, with no offsets.
 */
public final class ColdRun implements Chunk {
  /** With its places in the ring. */
  static final int HEAP_BYTES = Heap.objectBytes(48) + Block.HEAP_BYTES;

  private static final int MAX_SHARED_BLOCK_BYTES = Character.MAX_VALUE;
  private static final int LARGE_STRING_BYTES = MAX_SHARED_BLOCK_BYTES / 2;

  final Block block;
  private final boolean isLargeString;
  private final int first;
  private final int size;

  private ColdRun(Block block, boolean isLargeString, int first, int size) {
    this.block = block;
    this.isLargeString = isLargeString;
    this.first = first;
    this.size = size;
  }

  /** The reverse of {@link #describe}. */
  public static ColdRun read(EffectReader fields) {
    return new ColdRun(fields.getBlock(), fields.getBoolean(), fields.getInt(), fields.getInt());
  }

  /** Names its block in a local snapshot. */
  public void describe(EffectWriter effect) {
    effect.putBlock(block).putBoolean(isLargeString).putLong(first).putLong(size);
  }

  @Override
  public int size() {
    return size;
  }

  @Override
  public long heapBytes() {
    return HEAP_BYTES;
  }

  @Override
  public Strings load() {
    return new Loaded(block.read());
  }

  /** This run without fewer than all of its strings at one end. */
  ColdRun without(End end, int count) {
    return new ColdRun(block, false, end == End.LEFT ? first + count : first, size - count);
  }

  /** A chunk of the loaded strings whose bits are set. It needs a new block if they have gaps. */
  Chunk keeping(Strings loaded, BitSet kept) {
    if (kept.isEmpty()) {
      return new StringRun(null);
    }
    int from = kept.nextSetBit(0);
    if (kept.length() - from == kept.cardinality()) {
      return new ColdRun(block, isLargeString, first + from, kept.cardinality());
    }
    return writeShared(block.store(), kept.stream().mapToObj(loaded::get).toList());
  }

  private static ColdRun writeShared(BlockStore store, List<byte[]> strings) {
    int offset = (strings.size() + 1) * Character.BYTES;
    ByteBuffer bytes =
        ByteBuffer.allocate(offset + strings.stream().mapToInt(string -> string.length).sum());
    for (byte[] string : strings) {
      bytes.putChar((char) offset);
      offset += string.length;
    }
    bytes.putChar((char) offset);
    strings.forEach(bytes::put);
    return new ColdRun(store.write(bytes.array(), offset), false, 0, strings.size());
  }

  /** Packs strings into blocks, in order. */
  static final class Writer implements Consumer<byte[]> {
    private final BlockStore store;
    private final List<ColdRun> written = new ArrayList<>();
    private final List<byte[]> staged = new ArrayList<>();
    private int stagedBytes = Character.BYTES;

    Writer(BlockStore store) {
      this.store = store;
    }

    @Override
    public void accept(byte[] string) {
      if (string.length >= LARGE_STRING_BYTES) {
        flush();
        written.add(new ColdRun(store.write(string, string.length), true, 0, 1));
        return;
      }
      if (stagedBytes + Character.BYTES + string.length > MAX_SHARED_BLOCK_BYTES) {
        flush();
      }
      staged.add(string);
      stagedBytes += Character.BYTES + string.length;
    }

    List<ColdRun> finish() {
      flush();
      return written;
    }

    private void flush() {
      if (!staged.isEmpty()) {
        written.add(writeShared(store, staged));
        staged.clear();
        stagedBytes = Character.BYTES;
      }
    }
  }

  /** The run's strings, read in place from its block. */
  private final class Loaded implements Strings {
    private final byte[] bytes;

    Loaded(byte[] bytes) {
      this.bytes = bytes;
    }

    @Override
    public int size() {
      return size;
    }

    @Override
    public byte[] get(int index) {
      return isLargeString ? bytes : Arrays.copyOfRange(bytes, startOf(index), startOf(index + 1));
    }

    @Override
    public int lengthOf(int index) {
      return startOf(index + 1) - startOf(index);
    }

    @Override
    public void writeTo(BulkSink reply, int index) {
      if (isLargeString) {
        reply.bulk(bytes);
      } else {
        reply.bulk(bytes, startOf(index), lengthOf(index));
      }
    }

    @Override
    public void writeTo(EffectWriter effect, int index) {
      effect.putBytes(bytes, startOf(index), lengthOf(index));
    }

    @Override
    public int indexOf(byte[] string, int from, int step) {
      for (int index = from; index >= 0 && index < size; index += step) {
        if (Arrays.equals(bytes, startOf(index), startOf(index + 1), string, 0, string.length)) {
          return index;
        }
      }
      return -1;
    }

    private int startOf(int index) {
      if (isLargeString) {
        return index * bytes.length;
      }
      int at = (first + index) * Character.BYTES;
      return (bytes[at] & 0xFF) << Byte.SIZE | (bytes[at + 1] & 0xFF);
    }
  }
}
