package dev.millrace.broker.internal.types.stream;

import static java.util.Objects.requireNonNull;

import dev.millrace.broker.internal.collection.RankedTree;
import dev.millrace.broker.internal.effect.EffectReader;
import dev.millrace.broker.internal.effect.EffectSink;
import dev.millrace.broker.internal.reply.ReplySink;
import java.util.Comparator;
import org.jspecify.annotations.Nullable;

/**
 * A stream's entries, as a tree of blocks that each have a live entry. A fork shares the blocks,
 * and each side copies one before it first writes there. Only {@link StreamValue} changes it.
 */
public final class EntryLog {
  private static final Comparator<EntryBlock> BY_BASE = Comparator.comparing(block -> block.base);

  private final RankedTree<EntryBlock> blocks;
  private @Nullable Object owner;
  private long size;
  private long blockBytes;

  EntryLog() {
    blocks = new RankedTree<>(BY_BASE);
  }

  private EntryLog(EntryLog original) {
    blocks = original.blocks.fork();
    owner = new Object();
    size = original.size;
    blockBytes = original.blockBytes;
  }

  EntryLog fork() {
    owner = new Object();
    return new EntryLog(this);
  }

  public long size() {
    return size;
  }

  public int blockCount() {
    return blocks.size();
  }

  /** The first entry's id, or {@link StreamId#MIN} if there is none. */
  public StreamId firstId() {
    EntryBlock first = blocks.first();
    return first == null ? StreamId.MIN : first.idAt(first.firstLive());
  }

  /** The last entry's id, or {@link StreamId#MIN} if there is none. */
  public StreamId lastId() {
    if (size == 0) {
      return StreamId.MIN;
    }
    EntryCursor cursor = downFrom(StreamId.MAX);
    cursor.advance();
    return cursor.id();
  }

  /** A cursor on the entry with this id. */
  public @Nullable EntryCursor find(StreamId id) {
    if (size == 0) {
      return null;
    }
    EntryCursor cursor = upFrom(id);
    return cursor.advance() && cursor.id().equals(id) ? cursor : null;
  }

  public boolean contains(StreamId id) {
    return find(id) != null;
  }

  /** Walks a log that is not empty, from this id upwards. */
  public EntryCursor upFrom(StreamId id) {
    return new EntryCursor(blocks, rankOf(id), id, 1);
  }

  /** Walks a log that is not empty, from this id downwards. */
  public EntryCursor downFrom(StreamId id) {
    return new EntryCursor(blocks, rankOf(id), id, -1);
  }

  /** How many entries lie between two ids, both included, up to a limit. */
  public int count(StreamId first, StreamId last, long limit) {
    long most = Math.min(limit, Integer.MAX_VALUE);
    long count = 0;
    for (int start = rankOf(first), rank = start; rank < blocks.size() && count < most; rank++) {
      EntryBlock block = blocks.get(rank);
      if (last.isBefore(block.base)) {
        break;
      }
      int from = rank == start ? block.countBelow(first, false) : 0;
      count += block.liveBetween(from, block.countBelow(last, true));
    }
    return (int) Math.min(count, most);
  }

  /** How many entries lie above an id, up to a limit. */
  public int countAfter(StreamId id, long limit) {
    return id.equals(StreamId.MAX) ? 0 : count(id.next(), StreamId.MAX, limit);
  }

  /** Writes an array of {@code count} entries, which must exist, from an id on. */
  public void writeTo(ReplySink reply, StreamId from, int count, boolean reversed) {
    reply.array(count);
    if (count > 0) {
      EntryCursor cursor = reversed ? downFrom(from) : upFrom(from);
      for (int i = 0; i < count && cursor.advance(); i++) {
        reply.array(2);
        cursor.writeTo(reply);
      }
    }
  }

  RankedTree<EntryBlock> blocks() {
    return blocks;
  }

  public long heapBytes() {
    return blocks.heapBytes() + blockBytes;
  }

  /** Whether the last block takes this entry. XSETID can leave higher, removed ids there. */
  boolean lastBlockAdmits(StreamId id, byte[][] strings, int from, BlockLimits limits) {
    EntryBlock last = blocks.last();
    return last != null
        && limits.admits(last, strings, from)
        && last.compare(id, last.size() - 1) > 0;
  }

  void append(StreamId id, byte[][] strings, int from, int room, boolean inLastBlock) {
    EntryBlock last = blocks.last();
    if (!inLastBlock) {
      if (last != null && last.owner == owner) {
        blockBytes -= last.heapBytes();
        last.seal();
        blockBytes += last.heapBytes();
      }
      last = EntryBlock.after(last, id, owner);
      addBlock(last);
    }
    last = writable(requireNonNull(last));
    blockBytes -= last.heapBytes();
    last.append(id, strings, from, room);
    blockBytes += last.heapBytes();
    size++;
  }

  void removeFirst(long count) {
    for (long target = size - count; size > target; ) {
      EntryBlock first = requireNonNull(blocks.first());
      if (first.live() <= size - target) {
        removeBlock(0);
      } else {
        writable(first).remove(first.firstLive());
        size--;
      }
    }
  }

  boolean remove(StreamId id) {
    EntryCursor found = find(id);
    if (found == null) {
      return false;
    }
    EntryBlock block = blocks.get(found.rank());
    if (block.live() == 1) {
      removeBlock(found.rank());
    } else {
      writable(block).remove(found.index());
      size--;
    }
    return true;
  }

  void describe(EffectSink out) {
    for (int rank = 0; rank < blocks.size(); rank++) {
      blocks.get(rank).writeTo(out.begin(StreamEffect.BLOCK));
    }
  }

  void restoreBlock(EffectReader fields) {
    addBlock(EntryBlock.read(fields, owner));
  }

  /** The rank of the block where this id is or would be; 0 if it comes before them all. */
  private int rankOf(StreamId id) {
    long wanted = id.order();
    int started =
        blocks.countWhile(
            (order, block) -> order == wanted ? !id.isBefore(block.base) : order < wanted);
    return Math.max(0, started - 1);
  }

  private void addBlock(EntryBlock block) {
    blocks.add(block.base.order(), block);
    blockBytes += block.heapBytes();
    size += block.live();
  }

  private void removeBlock(int rank) {
    EntryBlock block = blocks.removeAt(rank);
    blockBytes -= block.heapBytes();
    size -= block.live();
  }

  private EntryBlock writable(EntryBlock block) {
    if (block.owner == owner) {
      return block;
    }
    EntryBlock copy = block.copyFor(owner);
    blocks.remove(block.base.order(), block);
    blocks.add(copy.base.order(), copy);
    return copy;
  }
}
