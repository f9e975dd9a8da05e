package dev.millrace.broker.internal.types;

import dev.millrace.broker.internal.block.BlockStore;
import dev.millrace.broker.internal.block.DamagedBlockException;
import dev.millrace.broker.internal.bytes.Heap;
import dev.millrace.broker.internal.collection.Chunk;
import dev.millrace.broker.internal.collection.ChunkRemover;
import dev.millrace.broker.internal.collection.ChunkRing;
import dev.millrace.broker.internal.collection.ChunkRing.Place;
import dev.millrace.broker.internal.collection.ChunkSpiller;
import dev.millrace.broker.internal.collection.ColdRun;
import dev.millrace.broker.internal.collection.End;
import dev.millrace.broker.internal.collection.StringRun;
import dev.millrace.broker.internal.collection.Strings;
import dev.millrace.broker.internal.effect.EffectReader;
import dev.millrace.broker.internal.effect.EffectSink;
import dev.millrace.broker.internal.reply.BulkSink;
import dev.millrace.broker.internal.reply.ErrorReply;
import dev.millrace.broker.internal.reply.ReplySink;
import java.util.function.Consumer;
import java.util.function.IntPredicate;
import java.util.function.ObjIntConsumer;

/**
 * A list, as a ring of chunks that each hold some hundreds of elements. No chunk is empty.
 *
 * <p>Any chunk may be on disk. Reading and popping leave it there, and only a change inside it
 * brings it back.
 *
 * <p>Most methods come in a form that counts from either {@link End}: a distance of 0 names the
 * outermost element or chunk there.
 */
public final class ListValue extends Value {
  public static final ValueType<ListValue> TYPE =
      new ValueType<>("list", 1, ListValue.class, seed -> new ListValue(new ChunkRing()));

  private static final int PUSH_LEFT = 0;
  private static final int PUSH_RIGHT = 1;
  private static final int DROP_LEFT = 2;
  private static final int DROP_RIGHT = 3;
  private static final int REMOVE_FROM_LEFT = 4;
  private static final int REMOVE_FROM_RIGHT = 5;
  private static final int INSERT = 6;
  private static final int SET = 7;
  private static final int COLD_RUN = 8;

  /** A larger list spills in parts, so that a push or a pop need not load all of it. */
  private static final int MAX_WHOLE_BYTES = 32 << 10;

  private static final int LISTPACK_BYTES = 8 * 1024;
  private static final int LISTPACK_ELEMENT_BYTES = 2;
  private static final int FIXED_BYTES = Heap.objectBytes(104);

  private final ChunkRing chunks;
  private int size;

  private ListValue(ChunkRing chunks) {
    this.chunks = chunks;
  }

  public int size() {
    return size;
  }

  public byte[] get(int index) {
    Place place = locate(index);
    return chunks.get(place.end(), place.chunk()).load().get(place.index());
  }

  /** Writes the outermost {@code count} elements of one end, going inwards. */
  public void writeTo(BulkSink reply, End end, int count) {
    for (int distance = 0, left = count; left > 0; distance++) {
      Strings chunk = chunks.get(end, distance).load();
      for (int i = 0; i < chunk.size() && left > 0; i++, left--) {
        chunk.writeTo(reply, end.indexAt(i, chunk.size()));
      }
    }
  }

  /** Writes {@code count} elements, at least one, from an index to the right. */
  public void writeRangeTo(ReplySink reply, int from, int count) {
    visitRange(from, count, (chunk, index) -> chunk.writeTo(reply, index));
  }

  /** Visits {@code count} elements, at least one, from an index to the right. */
  public void forEachInRange(int from, int count, Consumer<byte[]> visitor) {
    visitRange(from, count, (chunk, index) -> visitor.accept(chunk.get(index)));
  }

  private void visitRange(int from, int count, ObjIntConsumer<Strings> visitor) {
    Place place = locate(from);
    int distance = place.end().indexAt(place.chunk(), chunks.count());
    for (int i = place.index(), left = count; left > 0; distance++, i = 0) {
      Strings chunk = chunks.get(End.LEFT, distance).load();
      for (; i < chunk.size() && left > 0; i++, left--) {
        visitor.accept(chunk, i);
      }
    }
  }

  /**
   * Gives the index of each match among the outermost {@code reach} elements of one end, going
   * inwards, until the visitor returns false.
   */
  public void search(byte[] element, End end, long reach, IntPredicate visitor) {
    for (int distance = 0, passed = 0; passed < Math.min(reach, size); distance++) {
      Strings chunk = chunks.get(end, distance).load();
      int index = chunk.indexOf(element, end.indexAt(0, chunk.size()), end.step());
      for (; index >= 0; index = chunk.indexOf(element, index + end.step(), end.step())) {
        int depth = passed + end.indexAt(index, chunk.size());
        if (depth >= reach || !visitor.test(end.indexAt(depth, size))) {
          return;
        }
      }
      passed += chunk.size();
    }
  }

  /** The index of the leftmost match, or -1. */
  public int indexOf(byte[] element) {
    int[] found = {-1};
    search(
        element,
        End.LEFT,
        size,
        index -> {
          found[0] = index;
          return false;
        });
    return found[0];
  }

  public void push(End end, byte[] element) {
    checkRoom(1);
    record(end == End.LEFT ? PUSH_LEFT : PUSH_RIGHT, 0).putBytes(element);
    chunks.push(end, element);
    size++;
  }

  /** A loader that adds elements at the right end. */
  public BulkLoader bulkLoader() {
    return new BulkLoader(
        ChunkRing.GROWING_ELEMENTS,
        ChunkRing.GROWING_BYTES,
        ChunkRing.FULL_HEAP_BYTES,
        run -> {
          checkRoom(run.size());
          chunks.appendCopy(run);
          size += run.size();
        });
  }

  /**
   * Removes the outermost {@code count} elements of one end, for a consumer that will want more.
   */
  public void drop(End end, int count) {
    int chunksBefore = chunks.count();
    discard(end, count);
    if (chunks.hasColdChunks() && chunks.count() < chunksBefore) {
      chunks.readAhead(end, chunksBefore - chunks.count());
    }
  }

  /** Keeps {@code count} elements from an index on. As on Redis, keeping all is a change too. */
  public void trim(int from, int count) {
    if (count == size) {
      record(DROP_LEFT, 0).putLong(0);
    }
    discard(End.LEFT, from);
    discard(End.RIGHT, size - count);
  }

  public void set(int index, byte[] element) {
    Place place = locateInHeap(index);
    record(SET).putLong(index).putBytes(element);
    StringRun chunk = chunks.open(place.end(), place.chunk());
    chunk.set(place.index(), element);
    chunks.close(chunk);
  }

  /** Adds an element so that it has this index. */
  public void insert(int index, byte[] element) {
    if (index == size) {
      push(End.RIGHT, element);
      return;
    }
    checkRoom(1);
    Place place = locateInHeap(index);
    record(INSERT).putLong(index).putBytes(element);
    while (!ChunkRing.accepts(
        (StringRun) chunks.get(place.end(), place.chunk()), End.RIGHT, element)) {
      chunks.split(place.end(), place.chunk());
      place = locate(index);
    }
    StringRun chunk = chunks.open(place.end(), place.chunk());
    chunk.insert(place.index(), element);
    chunks.close(chunk);
    size++;
  }

  /** Removes up to {@code limit} matches, the nearest to one end, and says how many. */
  public int remove(byte[] element, End end, long limit) {
    ChunkRemover remover = new ChunkRemover(chunks, element, end);
    int removed = remover.remove(limit);
    if (removed > 0) {
      long copiedBytes = (long) Math.min(removed, remover.visitedChunks() - 1) * CHUNK_BYTES;
      record(end == End.LEFT ? REMOVE_FROM_LEFT : REMOVE_FROM_RIGHT, copiedBytes)
          .putBytes(element)
          .putLong(removed);
      size -= removed;
    }
    return removed;
  }

  @Override
  public ValueType<ListValue> type() {
    return TYPE;
  }

  @Override
  public String encoding() {
    long bytes = (long) size * LISTPACK_ELEMENT_BYTES;
    for (int distance = 0; distance < chunks.count() && bytes <= LISTPACK_BYTES; distance++) {
      Strings chunk = chunks.get(End.LEFT, distance).load();
      for (int i = 0; i < chunk.size(); i++) {
        bytes += chunk.lengthOf(i);
      }
    }
    return bytes <= LISTPACK_BYTES ? "listpack" : "quicklist";
  }

  @Override
  public boolean isEmpty() {
    return size == 0;
  }

  @Override
  public long elementCount() {
    return size();
  }

  @Override
  public long heapBytes() {
    return FIXED_BYTES + chunks.heapBytes();
  }

  @Override
  public long diskBytes() {
    return chunks.diskBytes();
  }

  @Override
  public long spillableBytes() {
    return chunks.hotBytes();
  }

  @Override
  public void spill(BlockStore store, long keptBytes) {
    ChunkSpiller.spill(chunks, store, keptBytes);
  }

  @Override
  public boolean canSpillWhole() {
    return !chunks.hasColdChunks() && chunks.hotBytes() <= MAX_WHOLE_BYTES;
  }

  @Override
  public long copyableBytes() {
    // Large elements lie outside the chunks.
    long packedBytes =
        Math.min((long) size * StringRun.MAX_PACKED_LENGTH, (long) chunks.count() * CHUNK_BYTES);
    return Math.min(heapBytes(), FIXED_BYTES + packedBytes);
  }

  @Override
  public ListValue fork() {
    ListValue fork = new ListValue(chunks.fork());
    fork.size = size;
    return fork;
  }

  @Override
  public void replay(int operation, EffectReader fields) {
    switch (operation) {
      case PUSH_LEFT -> push(End.LEFT, fields.getBytes());
      case PUSH_RIGHT -> push(End.RIGHT, fields.getBytes());
      case DROP_LEFT -> discard(End.LEFT, fields.getInt());
      case DROP_RIGHT -> discard(End.RIGHT, fields.getInt());
      case REMOVE_FROM_LEFT -> remove(fields.getBytes(), End.LEFT, fields.getLong());
      case REMOVE_FROM_RIGHT -> remove(fields.getBytes(), End.RIGHT, fields.getLong());
      case INSERT -> insert(fields.getInt(), fields.getBytes());
      case SET -> set(fields.getInt(), fields.getBytes());
      case COLD_RUN -> restore(ColdRun.read(fields));
      default -> throw unknownOperation(operation);
    }
  }

  @Override
  public void describe(EffectSink out) {
    int end = 0;
    for (int distance = 0; distance < chunks.count(); distance++) {
      Chunk chunk = chunks.get(End.LEFT, distance);
      end += chunk.size();
      if (chunk instanceof ColdRun cold && out.namesBlocks()) {
        cold.describe(out.begin(COLD_RUN));
        continue;
      }
      try {
        Strings elements = chunk.load();
        for (int i = 0; i < elements.size(); i++) {
          elements.writeTo(out.begin(PUSH_RIGHT), i);
        }
      } catch (DamagedBlockException e) {
        out.leaveOut("the elements at " + (end - chunk.size()) + " to " + (end - 1), e);
      }
    }
  }

  private void checkRoom(int added) {
    if (size > Integer.MAX_VALUE - added) {
      throw new ErrorReply("ERR a list holds at most " + Integer.MAX_VALUE + " elements");
    }
  }

  private void discard(End end, int count) {
    if (count > 0) {
      record(end == End.LEFT ? DROP_LEFT : DROP_RIGHT, 0).putLong(count);
      size -= count;
      chunks.drop(end, count);
    }
  }

  private void restore(ColdRun run) {
    chunks.insert(End.RIGHT, 0, run);
    size += run.size();
  }

  private Place locate(int index) {
    End end = index < size / 2 ? End.LEFT : End.RIGHT;
    return chunks.locate(end, end.indexAt(index, size));
  }

  private Place locateInHeap(int index) {
    Place place = locate(index);
    if (chunks.get(place.end(), place.chunk()) instanceof ColdRun) {
      chunks.thaw(place.end(), place.chunk());
      return locate(index);
    }
    return place;
  }
}
