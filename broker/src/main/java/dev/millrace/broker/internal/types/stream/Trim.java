package dev.millrace.broker.internal.types.stream;

import dev.millrace.broker.internal.collection.RankedTree;
import org.jspecify.annotations.Nullable;

/**
 * A request to remove a stream's oldest entries.
 *
 * @param maxLength how many entries may stay, unless there is a {@code minId}
 * @param minId the lowest id that may stay
 * @param approximate whether it may stop at the edge of a block
 * @param limit it starts on no block that could take it past this many removals
 */
public record Trim(
    long maxLength,
    @Nullable StreamId minId,
    boolean approximate,
    long limit,
    References references) {

  /** Trims, and says how many entries went. */
  public long applyTo(StreamValue stream) {
    EntryLog entries = stream.entries();
    long before = entries.size();
    if (minId == null && before <= maxLength) {
      return 0;
    }
    if (references == References.KEEPREF) {
      stream.removeFirst(countSurplus(entries));
    } else {
      removeOneByOne(stream);
    }
    return before - entries.size();
  }

  private long countSurplus(EntryLog entries) {
    RankedTree<EntryBlock> blocks = entries.blocks();
    long count = 0;
    for (int rank = 0; rank < blocks.size(); rank++) {
      EntryBlock block = blocks.get(rank);
      if (count + block.live() > limit) {
        break;
      }
      if (minId == null) {
        long surplus = entries.size() - count - maxLength;
        if (surplus < block.live()) {
          return approximate ? count : count + surplus;
        }
      } else if (block.compare(minId, block.size() - 1) <= 0) {
        return approximate ? count : count + block.liveBetween(0, block.countBelow(minId, false));
      }
      count += block.live();
    }
    return count;
  }

  private void removeOneByOne(StreamValue stream) {
    EntryLog entries = stream.entries();
    long before = entries.size();
    StreamId readByAll = references == References.ACKED ? stream.readByAllGroups() : StreamId.MAX;
    for (int rank = 0; rank < entries.blockCount(); ) {
      EntryBlock block = entries.blocks().get(rank);
      if (before - entries.size() + block.live() > limit) {
        return;
      }
      // As in Redis, the block that straddles the length is the last, even if entries there stay.
      boolean isLast = minId == null && entries.size() - block.live() < maxLength;
      int blocksBefore = entries.blockCount();
      for (int index = block.firstLive(); index < block.size(); index++) {
        StreamId id = block.idAt(index);
        boolean surplus = minId == null ? entries.size() > maxLength : id.isBefore(minId);
        if (block.isLive(index) && (!surplus || readByAll.isBefore(id))) {
          return;
        }
        if (block.isLive(index) && stream.settleReferences(id, references)) {
          stream.remove(id, false);
        }
      }
      if (isLast) {
        return;
      }
      rank += entries.blockCount() == blocksBefore ? 1 : 0;
    }
  }
}
