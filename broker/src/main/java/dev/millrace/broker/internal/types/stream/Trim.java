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
      stream.removeFirst(countSurplus(entries, before));
    } else {
      checkReadable(stream, 0);
      new ReferenceTrim(this, stream, before, false).run();
    }
    return before - entries.size();
  }

  /** Throws if trimming would meet a damaged block once so many entries have been added. */
  public void checkReadable(StreamValue stream, int added) {
    long size = stream.entries().size() + added;
    if (stream.diskBytes() == 0 || (minId == null && size <= maxLength)) {
      return;
    }
    if (references == References.KEEPREF) {
      countSurplus(stream.entries(), size);
    } else {
      new ReferenceTrim(this, stream, size, true).run();
    }
  }

  /** Whether an entry should go, if it is the first of so many. */
  boolean isSurplus(StreamId id, long size) {
    return minId == null ? size > maxLength : id.isBefore(minId);
  }

  /** Whether all of a part should go, if it is the first of so many entries. It is not read. */
  boolean covers(ColdBlocks cold, long size, long removed) {
    return removed + cold.live() <= limit && isSurplus(cold.topId, size - cold.live() + 1);
  }

  private long countSurplus(EntryLog entries, long size) {
    RankedTree<LogPart> parts = entries.parts();
    long count = 0;
    for (int rank = 0; rank < parts.size(); rank++) {
      LogPart part = parts.get(rank);
      if (part instanceof ColdBlocks cold) {
        if (!isSurplus(cold.firstId(), size - count)) {
          break;
        }
        if (covers(cold, size - count, count)) {
          count += cold.live();
          continue;
        }
      }
      for (EntryBlock block : part.blocks()) {
        if (count + block.live() > limit) {
          return count;
        }
        if (minId == null) {
          long surplus = size - count - maxLength;
          if (surplus < block.live()) {
            return approximate ? count : count + surplus;
          }
        } else if (block.compare(minId, block.size() - 1) <= 0) {
          return approximate ? count : count + block.liveBetween(0, block.countBelow(minId, false));
        }
        count += block.live();
      }
    }
    return count;
  }
}
