package dev.millrace.broker.internal.types.stream;

import static java.util.Objects.requireNonNull;

import dev.millrace.broker.internal.collection.RankedTree;
import dev.millrace.broker.internal.reply.BulkSink;
import dev.millrace.broker.internal.reply.ReplySink;
import org.jspecify.annotations.Nullable;

/** A walk over entries in one direction. It starts before its first, and a change ends it. */
public final class EntryCursor {
  private final RankedTree<LogPart> parts;
  private final int step;
  private byte @Nullable [] idText;
  private int rank;

  /** The loaded part, while that is one on disk. */
  private @Nullable BlockBundle bundle;

  private int slot;
  private EntryBlock block;
  private int index;

  /** Starts at the nearest entry from {@code id} on, in the direction of {@code step}. */
  EntryCursor(RankedTree<LogPart> parts, int rank, StreamId id, int step) {
    this.parts = parts;
    this.step = step;
    this.rank = rank;
    LogPart part = parts.get(rank);
    EntryBlock start = part instanceof ColdBlocks cold ? seek(cold, id) : (EntryBlock) part;
    if (start == null) {
      block = EntryBlock.after(null, id, null);
    } else {
      block = start;
      index =
          step > 0
              ? Math.max(block.countBelow(id, false), block.firstLive()) - 1
              : block.countBelow(id, true);
    }
  }

  /** Moves to the next entry, and says whether there is one. */
  public boolean advance() {
    do {
      index += step;
      if (index < block.firstLive() || index >= block.size()) {
        if (!enterNextBlock()) {
          return false;
        }
        index = step > 0 ? block.firstLive() : block.size() - 1;
      }
    } while (!block.isLive(index));
    return true;
  }

  public StreamId id() {
    return block.idAt(index);
  }

  /** Writes two elements: the entry's id, and the array of its fields and values. */
  public void writeTo(ReplySink reply) {
    if (idText == null) {
      idText = new byte[StreamId.MAX_TEXT_BYTES];
    }
    reply.bulk(idText, 0, id().format(idText));
    block.writeFields(reply, index);
  }

  /** Writes the array of the entry's fields and values. */
  public void writeFieldsTo(BulkSink sink) {
    block.writeFields(sink, index);
  }

  /** Whether the entry is the first of its block. */
  public boolean startsBlock() {
    return index == block.firstLive();
  }

  /** The position of the entry's part. */
  int rank() {
    return rank;
  }

  /** The entry's place in its part. */
  int place() {
    return bundle == null ? index : bundle.firstPlaceOf(slot) + index;
  }

  /** The bytes of the entry's part, which is on disk. */
  BlockBundle bundle() {
    return requireNonNull(bundle);
  }

  /** The block where the walk starts, or null if it starts with the next. */
  private @Nullable EntryBlock seek(ColdBlocks cold, StreamId id) {
    if (step > 0 ? cold.lastId.isBefore(id) : id.isBefore(cold.firstId())) {
      return null;
    }
    bundle = cold.blocks();
    slot = bundle.slotOf(id);
    return bundle.isLive(slot) ? bundle.blockAt(slot, null) : null;
  }

  private boolean enterNextBlock() {
    while (true) {
      if (bundle != null && (slot = bundle.liveFrom(slot + step, step)) >= 0) {
        block = bundle.blockAt(slot, null);
        return true;
      }
      bundle = null;
      if (rank + step < 0 || rank + step >= parts.size()) {
        return false;
      }
      rank += step;
      LogPart part = parts.get(rank);
      if (part instanceof EntryBlock hot) {
        block = hot;
        return true;
      }
      bundle = ((ColdBlocks) part).blocks();
      slot = step > 0 ? -1 : bundle.slots();
    }
  }
}
