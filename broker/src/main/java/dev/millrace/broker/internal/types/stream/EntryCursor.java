package dev.millrace.broker.internal.types.stream;

import dev.millrace.broker.internal.collection.RankedTree;
import dev.millrace.broker.internal.reply.BulkSink;
import dev.millrace.broker.internal.reply.ReplySink;
import org.jspecify.annotations.Nullable;

/** A walk over entries in one direction. It starts before its first, and a change ends it. */
public final class EntryCursor {
  private final RankedTree<EntryBlock> blocks;
  private final int step;
  private byte @Nullable [] idText;
  private EntryBlock block;
  private int rank;
  private int index;

  /** Starts at the nearest entry from {@code id} on, in the direction of {@code step}. */
  EntryCursor(RankedTree<EntryBlock> blocks, int rank, StreamId id, int step) {
    this.blocks = blocks;
    this.step = step;
    this.rank = rank;
    block = blocks.get(rank);
    index =
        step > 0
            ? Math.max(block.countBelow(id, false), block.firstLive()) - 1
            : block.countBelow(id, true);
  }

  /** Moves to the next entry, and says whether there is one. */
  public boolean advance() {
    do {
      index += step;
      if (index < block.firstLive() || index >= block.size()) {
        if (rank + step < 0 || rank + step >= blocks.size()) {
          return false;
        }
        rank += step;
        block = blocks.get(rank);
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

  /** The position of the entry's block. */
  public int rank() {
    return rank;
  }

  int index() {
    return index;
  }
}
