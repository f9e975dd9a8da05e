package dev.millrace.broker.internal.types.stream;

import dev.millrace.broker.internal.collection.RankedTree;

/**
 * One run of a {@link Trim} that asks the groups about each entry: {@code DELREF} or {@code ACKED}.
 */
final class ReferenceTrim {
  private final Trim trim;
  private final StreamValue stream;
  private final long sizeBefore;
  private final boolean dryRun;
  private final StreamId readByAll;
  private long removed;

  /** How many entries go before the first that is spared. One effect removes them, at the end. */
  private long leading;

  private boolean hasSpared;

  /** With {@code dryRun}, it reads the blocks on disk that it needs, and changes nothing. */
  ReferenceTrim(Trim trim, StreamValue stream, long size, boolean dryRun) {
    this.trim = trim;
    this.stream = stream;
    this.dryRun = dryRun;
    sizeBefore = size;
    readByAll = trim.references() == References.ACKED ? stream.readByAllGroups() : StreamId.MAX;
  }

  void run() {
    RankedTree<LogPart> parts = stream.entries().parts();
    for (int rank = 0; rank < parts.size(); ) {
      int partsBefore = parts.size();
      if (!visit(parts.get(rank))) {
        break;
      }
      rank += parts.size() == partsBefore ? 1 : 0;
    }
    if (!dryRun) {
      stream.removeFirst(leading);
    }
  }

  /** Says whether the next part may have entries to remove too. */
  private boolean visit(LogPart part) {
    if (!isWanted(part.firstId()) || (dryRun && part instanceof EntryBlock)) {
      return false;
    }
    if (part instanceof ColdBlocks cold && goesUnread(cold)) {
      removed += cold.live();
      leading += cold.live();
      return true;
    }
    for (EntryBlock block : part.blocks()) {
      if (!visitBlock(block)) {
        return false;
      }
    }
    return true;
  }

  private boolean goesUnread(ColdBlocks cold) {
    return !hasSpared
        && trim.covers(cold, size(), removed)
        && !readByAll.isBefore(cold.lastId)
        && !stream.hasPendingBetween(cold.firstId(), cold.lastId);
  }

  private boolean visitBlock(EntryBlock block) {
    if (removed + block.live() > trim.limit()) {
      return false;
    }
    // As in Redis, the block that straddles the length is the last, even if entries there stay.
    boolean isLast = trim.minId() == null && size() - block.live() < trim.maxLength();
    for (int index = block.firstLive(); index < block.size(); index++) {
      if (block.isLive(index)) {
        StreamId id = block.idAt(index);
        if (!isWanted(id)) {
          return false;
        }
        removeIfAllowed(id);
      }
    }
    return !isLast;
  }

  private void removeIfAllowed(StreamId id) {
    boolean goes =
        dryRun
            ? trim.references() != References.ACKED || !stream.hasPendingBetween(id, id)
            : stream.settleReferences(id, trim.references());
    if (!goes) {
      hasSpared = true;
      return;
    }
    removed++;
    if (!hasSpared) {
      leading++;
    } else if (!dryRun) {
      stream.remove(id, false);
    }
  }

  private boolean isWanted(StreamId id) {
    return trim.isSurplus(id, size()) && !readByAll.isBefore(id);
  }

  private long size() {
    return sizeBefore - removed;
  }
}
