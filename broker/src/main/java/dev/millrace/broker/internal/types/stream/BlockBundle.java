package dev.millrace.broker.internal.types.stream;

import dev.millrace.broker.internal.block.Block;
import dev.millrace.broker.internal.block.BlockStore;
import dev.millrace.broker.internal.effect.EffectReader;
import dev.millrace.broker.internal.effect.EffectWriter;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Iterator;
import java.util.List;
import java.util.function.IntPredicate;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * The bytes of {@link ColdBlocks}, from which one {@link EntryBlock} is decoded at a time. A
 * <i>slot</i> is the number of a block here, and a <i>place</i> that of an entry.
 *
 * <p>The blocks come first, each as a snapshot stores it. A row for each follows, with its base's
 * two parts, its offset and its first place. The number of places and that of slots come last. All
 * these numbers are big-endian.
 */
final class BlockBundle implements Iterable<EntryBlock> {
  private static final int OFFSET_AT = 2 * Long.BYTES;
  private static final int PLACE_AT = OFFSET_AT + Integer.BYTES;
  private static final int ROW_BYTES = PLACE_AT + Integer.BYTES;
  private static final int TRAILER_BYTES = 2 * Integer.BYTES;

  /** The places of the removed entries. It never changes. */
  final BitSet removed;

  private final ByteBuffer bytes;
  private final int length;
  private final int slots;

  BlockBundle(byte[] array, int length, BitSet removed) {
    this.length = length;
    this.removed = removed;
    bytes = ByteBuffer.wrap(array);
    slots = bytes.getInt(length - Integer.BYTES);
  }

  static BlockBundle of(List<EntryBlock> blocks) {
    EffectWriter out = new EffectWriter();
    ByteBuffer rows = ByteBuffer.allocate(blocks.size() * ROW_BYTES + TRAILER_BYTES);
    BitSet removed = new BitSet(0);
    int place = 0;
    for (EntryBlock block : blocks) {
      rows.putLong(block.base.millis()).putLong(block.base.sequence());
      rows.putInt(out.length()).putInt(place);
      block.writeTo(out);
      for (int index = 0; index < block.size(); index++) {
        removed.set(place++, !block.isLive(index));
      }
    }
    rows.putInt(place).putInt(blocks.size());
    out.putEffects(rows.array(), 0, rows.capacity());
    return new BlockBundle(out.buffer(), out.length(), removed);
  }

  Block writeTo(BlockStore store) {
    return store.write(bytes.array(), length);
  }

  /** The same bytes, with a range of places removed too. */
  BlockBundle without(int fromPlace, int toPlace) {
    // Cloning would change the original's array, which another thread may be reading.
    BitSet more = new BitSet(Math.max(toPlace, removed.length()));
    more.or(removed);
    more.set(fromPlace, toPlace);
    return new BlockBundle(bytes.array(), length, more);
  }

  int slots() {
    return slots;
  }

  int places() {
    return bytes.getInt(length - TRAILER_BYTES);
  }

  StreamId baseAt(int slot) {
    return new StreamId(bytes.getLong(rowAt(slot)), bytes.getLong(rowAt(slot) + Long.BYTES));
  }

  int firstPlaceOf(int slot) {
    return slot == slots ? places() : bytes.getInt(rowAt(slot) + PLACE_AT);
  }

  /** The slot where this id is or would be; 0 if it comes before them all. */
  int slotOf(StreamId id) {
    return lastSlotWhere(slot -> !id.isBefore(baseAt(slot)));
  }

  StreamId idAt(int place) {
    int slot = lastSlotWhere(each -> firstPlaceOf(each) <= place);
    return place == firstPlaceOf(slot)
        ? baseAt(slot)
        : blockAt(slot, null).idAt(place - firstPlaceOf(slot));
  }

  /** Whether the block in a slot still has an entry. */
  boolean isLive(int slot) {
    return removed.nextClearBit(firstPlaceOf(slot)) < firstPlaceOf(slot + 1);
  }

  /** The nearest live slot from one on, in the direction of {@code step}, or else -1. */
  int liveFrom(int from, int step) {
    for (int slot = from; slot >= 0 && slot < slots; slot += step) {
      if (isLive(slot)) {
        return slot;
      }
    }
    return -1;
  }

  int lastLive() {
    return liveFrom(slots - 1, -1);
  }

  int countLiveBlocks() {
    int count = 0;
    for (int slot = 0; slot < slots; slot++) {
      count += isLive(slot) ? 1 : 0;
    }
    return count;
  }

  /** A new copy of a block, as it would be if it had stayed in the heap. */
  EntryBlock blockAt(int slot, @Nullable Object owner) {
    int offset = bytes.getInt(rowAt(slot) + OFFSET_AT);
    EntryBlock block = EntryBlock.read(new EffectReader(bytes.array(), offset, length), owner);
    int firstPlace = firstPlaceOf(slot);
    for (int index = block.firstLive(); index < block.size(); index++) {
      if (removed.get(firstPlace + index) && block.isLive(index)) {
        block.remove(index);
      }
    }
    return block;
  }

  /** The live blocks, each decoded when its turn comes. */
  @Override
  public Iterator<EntryBlock> iterator() {
    return IntStream.iterate(liveFrom(0, 1), slot -> slot >= 0, slot -> liveFrom(slot + 1, 1))
        .mapToObj(slot -> blockAt(slot, null))
        .iterator();
  }

  List<EntryBlock> toList() {
    List<EntryBlock> blocks = new ArrayList<>();
    forEach(blocks::add);
    return blocks;
  }

  private int rowAt(int slot) {
    return length - TRAILER_BYTES - (slots - slot) * ROW_BYTES;
  }

  private int lastSlotWhere(IntPredicate hasBegun) {
    int low = 0;
    for (int high = slots - 1; low < high; ) {
      int middle = (low + high + 1) >>> 1;
      if (hasBegun.test(middle)) {
        low = middle;
      } else {
        high = middle - 1;
      }
    }
    return low;
  }
}
