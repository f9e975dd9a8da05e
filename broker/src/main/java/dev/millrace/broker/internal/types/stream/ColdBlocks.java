package dev.millrace.broker.internal.types.stream;

import dev.millrace.broker.internal.block.Block;
import dev.millrace.broker.internal.block.BlockStore;
import dev.millrace.broker.internal.bytes.Bytes;
import dev.millrace.broker.internal.bytes.Heap;
import dev.millrace.broker.internal.effect.EffectReader;
import dev.millrace.broker.internal.effect.EffectWriter;
import java.util.BitSet;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Neighbouring {@link EntryBlock}s on disk, and what the heap keeps about them. It never changes.
 * Removing entries gives a new one with more bits in {@link #removed}, and so writes nothing.
 */
final class ColdBlocks implements LogPart {
  /** With three ids, since the first id is mostly the base too. */
  private static final int FIXED_BYTES = Heap.objectBytes(48 + 3 * 32 + 40) + Block.HEAP_BYTES;

  /** What is left is written anew once only one block in so many has an entry. */
  private static final int SPARSE_RATIO = 4;

  final Block block;
  final StreamId lastId;

  /** No id here is above this, not even that of a removed entry. */
  final StreamId topId;

  private final StreamId base;
  private final StreamId firstId;
  private final int live;
  private final int blockCount;

  /** The places of the removed entries, numbered through all the blocks. */
  private final BitSet removed;

  /** The reverse of {@link #describe}. */
  ColdBlocks(EffectReader fields) {
    block = fields.getBlock();
    base = StreamId.read(fields);
    firstId = shared(StreamId.read(fields), base);
    lastId = StreamId.read(fields);
    topId = StreamId.read(fields);
    live = fields.getInt();
    blockCount = fields.getInt();
    removed = BitSet.valueOf(fields.getBytes());
  }

  private ColdBlocks(Block block, StreamId topId, BlockBundle bundle) {
    this.block = block;
    this.topId = topId;
    removed = bundle.removed;
    base = bundle.baseAt(0);
    firstId = shared(bundle.idAt(removed.nextClearBit(0)), base);
    lastId = bundle.idAt(removed.previousClearBit(bundle.places() - 1));
    live = bundle.places() - removed.cardinality();
    blockCount = bundle.countLiveBlocks();
  }

  /** Writes blocks that each have a live entry. */
  static ColdBlocks write(BlockStore store, List<EntryBlock> blocks) {
    BlockBundle bundle = BlockBundle.of(blocks);
    StreamId topId =
        blocks.stream()
            .map(each -> each.idAt(each.size() - 1))
            .max(StreamId::compareTo)
            .orElseThrow();
    return new ColdBlocks(bundle.writeTo(store), topId, bundle);
  }

  /** Names its block in a local snapshot. */
  void describe(EffectWriter effect) {
    effect.putBlock(block);
    List.of(base, firstId, lastId, topId).forEach(id -> id.writeTo(effect));
    effect.putLong(live).putLong(blockCount).putBytes(removed.toByteArray());
  }

  @Override
  public StreamId base() {
    return base;
  }

  @Override
  public StreamId firstId() {
    return firstId;
  }

  @Override
  public int live() {
    return live;
  }

  @Override
  public int blockCount() {
    return blockCount;
  }

  @Override
  public long heapBytes() {
    return FIXED_BYTES + Bytes.heapBytes(removed.length() / Byte.SIZE);
  }

  @Override
  public BlockBundle blocks() {
    byte[] bytes = block.read();
    return new BlockBundle(bytes, bytes.length, removed);
  }

  /** Whether an entry with this id could be here. */
  boolean spans(StreamId id) {
    return !id.isBefore(firstId) && !lastId.isBefore(id);
  }

  /** How many entries lie between two ids, both included. It may stop once it has enough. */
  int count(StreamId first, StreamId last, long enough) {
    if (lastId.isBefore(first) || last.isBefore(firstId)) {
      return 0;
    }
    if (!firstId.isBefore(first) && !last.isBefore(lastId)) {
      return live;
    }
    BlockBundle bundle = blocks();
    int count = 0;
    for (int slot = bundle.liveFrom(bundle.slotOf(first), 1);
        slot >= 0 && count < enough && !last.isBefore(bundle.baseAt(slot));
        slot = bundle.liveFrom(slot + 1, 1)) {
      EntryBlock each = bundle.blockAt(slot, null);
      count += each.liveBetween(each.countBelow(first, false), each.countBelow(last, true));
    }
    return count;
  }

  /** What is left without fewer than all of the first entries. */
  ColdBlocks withoutFirst(int count) {
    int end = 0;
    for (int i = 0; i < count; i++) {
      end = removed.nextClearBit(end) + 1;
    }
    return new ColdBlocks(block, topId, blocks().without(0, end));
  }

  /** What is left without the live entry at a place, which is not the only one. */
  ColdBlocks without(BlockBundle bundle, int place) {
    BlockBundle rest = bundle.without(place, place + 1);
    // Entries that go in order will soon all be gone. Stragglers must not hold on to the disk.
    boolean isSparse =
        place != removed.nextClearBit(0) && rest.countLiveBlocks() * SPARSE_RATIO <= rest.slots();
    return isSparse ? write(block.store(), rest.toList()) : new ColdBlocks(block, topId, rest);
  }

  /** What is left without the last block that has an entry, or null if nothing is. */
  @Nullable ColdBlocks withoutLastBlock(BlockBundle bundle) {
    return blockCount == 1
        ? null
        : new ColdBlocks(
            block, topId, bundle.without(bundle.firstPlaceOf(bundle.lastLive()), bundle.places()));
  }

  private static StreamId shared(StreamId id, StreamId other) {
    return id.equals(other) ? other : id;
  }
}
