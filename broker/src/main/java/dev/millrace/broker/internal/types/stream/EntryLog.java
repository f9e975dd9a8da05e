package dev.millrace.broker.internal.types.stream;

import static java.util.Objects.requireNonNull;

import dev.millrace.broker.internal.block.BlockStore;
import dev.millrace.broker.internal.block.DamagedBlockException;
import dev.millrace.broker.internal.block.ReadAhead;
import dev.millrace.broker.internal.collection.RankedTree;
import dev.millrace.broker.internal.effect.EffectReader;
import dev.millrace.broker.internal.effect.EffectSink;
import dev.millrace.broker.internal.reply.ReplySink;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A stream's entries, as a tree of blocks that each have a live entry. A fork shares the blocks,
 * and each side copies one before it first writes there. Only {@link StreamValue} changes it.
 *
 * <p>The oldest blocks may be on disk, several to a part of the tree. They stay there while they
 * are read and their entries are removed.
 */
public final class EntryLog {
  private static final Comparator<LogPart> BY_BASE = Comparator.comparing(LogPart::base);

  private final RankedTree<LogPart> parts;
  private @Nullable Object owner;
  private long size;
  private int blockCount;

  /** How many parts are on disk. They come before all others. */
  private int coldParts;

  private long hotBytes;
  private long coldHeapBytes;
  private long diskBytes;

  EntryLog() {
    parts = new RankedTree<>(BY_BASE);
  }

  private EntryLog(EntryLog original) {
    parts = original.parts.fork();
    owner = new Object();
    size = original.size;
    blockCount = original.blockCount;
    coldParts = original.coldParts;
    hotBytes = original.hotBytes;
    coldHeapBytes = original.coldHeapBytes;
    diskBytes = original.diskBytes;
  }

  EntryLog fork() {
    owner = new Object();
    return new EntryLog(this);
  }

  public long size() {
    return size;
  }

  public int blockCount() {
    return blockCount;
  }

  /** The first entry's id, or {@link StreamId#MIN} if there is none. */
  public StreamId firstId() {
    LogPart first = parts.first();
    return first == null ? StreamId.MIN : first.firstId();
  }

  /** The last entry's id, or {@link StreamId#MIN} if there is none. */
  public StreamId lastId() {
    if (size == 0) {
      return StreamId.MIN;
    }
    if (parts.last() instanceof ColdBlocks cold) {
      return cold.lastId;
    }
    EntryCursor cursor = downFrom(StreamId.MAX);
    cursor.advance();
    return cursor.id();
  }

  /** A cursor on the entry with this id. */
  public @Nullable EntryCursor find(StreamId id) {
    int rank = rankOf(id);
    if (size == 0 || (rank < coldParts && !coldAt(rank).spans(id))) {
      return null;
    }
    EntryCursor cursor = new EntryCursor(parts, rank, id, 1);
    return cursor.advance() && cursor.id().equals(id) ? cursor : null;
  }

  public boolean contains(StreamId id) {
    return find(id) != null;
  }

  /** Walks a log that is not empty, from this id upwards. */
  public EntryCursor upFrom(StreamId id) {
    return new EntryCursor(parts, rankOf(id), id, 1);
  }

  /** Walks a log that is not empty, from this id downwards. */
  public EntryCursor downFrom(StreamId id) {
    return new EntryCursor(parts, rankOf(id), id, -1);
  }

  /** How many entries lie between two ids, both included, up to a limit. */
  public int count(StreamId first, StreamId last, long limit) {
    long most = Math.min(limit, Integer.MAX_VALUE);
    long count = 0;
    for (int start = rankOf(first), rank = start; rank < parts.size() && count < most; rank++) {
      LogPart part = parts.get(rank);
      if (last.isBefore(part.base())) {
        break;
      }
      if (part instanceof EntryBlock block) {
        int from = rank == start ? block.countBelow(first, false) : 0;
        count += block.liveBetween(from, block.countBelow(last, true));
      } else {
        count += ((ColdBlocks) part).count(first, last, most - count);
      }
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
      write(reply, reversed ? downFrom(from) : upFrom(from), count);
    }
  }

  /** As {@link #writeTo}, for a reader that has got to an id and will go on reading. */
  public void writeAfter(ReplySink reply, StreamId id, int count) {
    reply.array(count);
    if (count > 0) {
      EntryCursor cursor = upFrom(id.next());
      write(reply, cursor, count);
      readAhead(id, cursor);
    }
  }

  /** Prepares for a reader that has just come from an id to a cursor. */
  public void readAhead(StreamId from, EntryCursor reached) {
    int next = reached.rank() + 1;
    int usedParts = next < coldParts ? reached.rank() - rankOf(from) : 0;
    if (usedParts > 0) {
      ReadAhead.after(usedParts, coldParts - next, distance -> coldAt(next + distance).block);
    }
  }

  /**
   * Throws if this entry may be in a damaged block. Call it before the command changes anything.
   */
  public void checkReadable(StreamId id) {
    int rank = coldParts == 0 ? 0 : rankOf(id);
    if (rank < coldParts && coldAt(rank).spans(id)) {
      coldAt(rank).block.read();
    }
  }

  /** As {@link #checkReadable}, for the next entries above an id. */
  public void checkReadableAfter(StreamId id, long limit) {
    long count = 0;
    for (int rank = rankOf(id); rank < coldParts && count < limit; rank++) {
      ColdBlocks cold = coldAt(rank);
      if (id.isBefore(cold.lastId)) {
        cold.block.read();
        count += cold.count(id.next(), StreamId.MAX, limit - count);
      }
    }
  }

  RankedTree<LogPart> parts() {
    return parts;
  }

  public long heapBytes() {
    return parts.heapBytes() + hotBytes + coldHeapBytes;
  }

  public long diskBytes() {
    return diskBytes;
  }

  /** The heap of the blocks that are not on disk. */
  long hotBytes() {
    return hotBytes;
  }

  /** Moves the oldest blocks to disk, until at most {@code keptBytes} of them are left. */
  void spill(BlockStore store, long keptBytes) {
    while (hotBytes > keptBytes) {
      List<EntryBlock> bundled = new ArrayList<>();
      long bytes = 0;
      for (int rank = coldParts; hotBytes - bytes > keptBytes; rank++) {
        EntryBlock block = (EntryBlock) parts.get(rank);
        if (bytes > 0 && bytes + block.heapBytes() > BlockStore.TYPICAL_BYTES) {
          break;
        }
        bundled.add(block);
        bytes += block.heapBytes();
      }
      ColdBlocks cold = ColdBlocks.write(store, bundled);
      bundled.forEach(block -> removePart(coldParts));
      addPart(cold);
    }
  }

  /** Whether the last block takes this entry. XSETID can leave higher, removed ids there. */
  boolean lastBlockAdmits(StreamId id, byte[][] strings, int from, BlockLimits limits) {
    LogPart part = parts.last();
    EntryBlock last =
        part instanceof ColdBlocks cold ? lastBlockOf(cold.blocks()) : (EntryBlock) part;
    return last != null
        && limits.admits(last, strings, from)
        && last.compare(id, last.size() - 1) > 0;
  }

  /** Brings the last block back into the heap, so that it can be appended to. */
  void thawLastBlock() {
    if (coldParts > 0 && parts.last() instanceof ColdBlocks cold) {
      BlockBundle bundle = cold.blocks();
      replacePart(coldParts - 1, cold.withoutLastBlock(bundle));
      addPart(lastBlockOf(bundle));
    }
  }

  void append(StreamId id, byte[][] strings, int from, int room, boolean inLastBlock) {
    EntryBlock last = parts.last() instanceof EntryBlock hot ? hot : null;
    if (!inLastBlock) {
      if (last != null && last.owner == owner) {
        hotBytes -= last.heapBytes();
        last.seal();
        hotBytes += last.heapBytes();
      }
      last = EntryBlock.after(last, id, owner);
      addPart(last);
    }
    last = writable(requireNonNull(last));
    hotBytes -= last.heapBytes();
    last.append(id, strings, from, room);
    hotBytes += last.heapBytes();
    size++;
  }

  void removeFirst(long count) {
    for (long target = size - count; size > target; ) {
      LogPart first = requireNonNull(parts.first());
      if (first.live() <= size - target) {
        removePart(0);
      } else if (first instanceof EntryBlock block) {
        writable(block).remove(block.firstLive());
        size--;
      } else {
        replacePart(0, ((ColdBlocks) first).withoutFirst((int) (size - target)));
      }
    }
  }

  boolean remove(StreamId id) {
    EntryCursor found = find(id);
    if (found == null) {
      return false;
    }
    LogPart part = parts.get(found.rank());
    if (part.live() == 1) {
      removePart(found.rank());
    } else if (part instanceof EntryBlock block) {
      writable(block).remove(found.place());
      size--;
    } else {
      replacePart(found.rank(), ((ColdBlocks) part).without(found.bundle(), found.place()));
    }
    return true;
  }

  void describe(EffectSink out) {
    for (int rank = 0; rank < parts.size(); rank++) {
      LogPart part = parts.get(rank);
      if (part instanceof ColdBlocks cold && out.namesBlocks()) {
        cold.describe(out.begin(StreamEffect.COLD_BLOCKS));
      } else {
        try {
          part.blocks().forEach(block -> block.writeTo(out.begin(StreamEffect.BLOCK)));
        } catch (DamagedBlockException e) {
          out.leaveOut(part.live() + " entries from " + part.firstId() + " on", e);
        }
      }
    }
  }

  void restoreBlock(EffectReader fields) {
    addPart(EntryBlock.read(fields, owner));
  }

  void restoreColdBlocks(EffectReader fields) {
    addPart(new ColdBlocks(fields));
  }

  private static void write(ReplySink reply, EntryCursor cursor, int count) {
    for (int i = 0; i < count && cursor.advance(); i++) {
      reply.array(2);
      cursor.writeTo(reply);
    }
  }

  /** The rank of the part where this id is or would be; 0 if it comes before them all. */
  private int rankOf(StreamId id) {
    long wanted = id.order();
    int started =
        parts.countWhile(
            (order, part) -> order == wanted ? !id.isBefore(part.base()) : order < wanted);
    return Math.max(0, started - 1);
  }

  private ColdBlocks coldAt(int rank) {
    return (ColdBlocks) parts.get(rank);
  }

  private EntryBlock lastBlockOf(BlockBundle bundle) {
    return bundle.blockAt(bundle.lastLive(), owner);
  }

  private void addPart(LogPart part) {
    parts.add(part.base().order(), part);
    tally(part, 1);
  }

  private void removePart(int rank) {
    tally(parts.removeAt(rank), -1);
  }

  private void replacePart(int rank, @Nullable LogPart rest) {
    removePart(rank);
    if (rest != null) {
      addPart(rest);
    }
  }

  /** Counts a part in with a sign of 1, and out with -1. */
  private void tally(LogPart part, int sign) {
    size += (long) sign * part.live();
    blockCount += sign * part.blockCount();
    if (part instanceof ColdBlocks cold) {
      coldParts += sign;
      coldHeapBytes += sign * cold.heapBytes();
      diskBytes += (long) sign * cold.block.length();
    } else {
      hotBytes += sign * part.heapBytes();
    }
  }

  private EntryBlock writable(EntryBlock block) {
    if (block.owner == owner) {
      return block;
    }
    EntryBlock copy = block.copyFor(owner);
    parts.remove(block.base.order(), block);
    parts.add(copy.base.order(), copy);
    return copy;
  }
}
