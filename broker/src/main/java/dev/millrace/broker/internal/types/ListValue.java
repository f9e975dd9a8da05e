package dev.millrace.broker.internal.types;

import dev.millrace.broker.internal.bytes.Heap;
import dev.millrace.broker.internal.collection.ChunkRing;
import dev.millrace.broker.internal.collection.ChunkRing.Place;
import dev.millrace.broker.internal.collection.End;
import dev.millrace.broker.internal.collection.StringRun;
import dev.millrace.broker.internal.effect.EffectReader;
import dev.millrace.broker.internal.effect.EffectSink;
import dev.millrace.broker.internal.reply.BulkSink;
import dev.millrace.broker.internal.reply.ErrorReply;
import dev.millrace.broker.internal.reply.ReplySink;
import java.util.ArrayList;
import java.util.List;
import java.util.function.IntPredicate;
import java.util.function.ObjIntConsumer;
import org.jspecify.annotations.Nullable;

/**
 * A list, as a ring of chunks that each hold some hundreds of elements. No chunk is empty. A fork
 * shares the chunks, and each side copies one before it first writes there.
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

  /** A chunk with more elements or bytes than this may fill its spare room, but is not enlarged. */
  private static final int GROWING_ELEMENTS = 512;

  private static final int GROWING_BYTES = 6 * 1024;
  private static final int LISTPACK_BYTES = 8 * 1024;
  private static final int LISTPACK_ELEMENT_BYTES = 2;
  private static final int FIXED_BYTES = Heap.objectBytes(88);

  private final ChunkRing chunks;
  private @Nullable Object owner;
  private long chunkBytes;
  private int size;

  private ListValue(ChunkRing chunks) {
    this.chunks = chunks;
  }

  public int size() {
    return size;
  }

  public byte[] get(int index) {
    Place place = locate(index);
    return chunks.get(place.end(), place.chunk()).get(place.index());
  }

  /** Writes the outermost {@code count} elements of one end, going inwards. */
  public void writeTo(BulkSink reply, End end, int count) {
    for (int distance = 0, left = count; left > 0; distance++) {
      StringRun chunk = chunks.get(end, distance);
      for (int i = 0; i < chunk.size() && left > 0; i++, left--) {
        chunk.writeTo(reply, end.indexAt(i, chunk.size()));
      }
    }
  }

  /** Writes {@code count} elements, at least one, from an index to the right. */
  public void writeRangeTo(ReplySink reply, int from, int count) {
    visitRange(from, count, (chunk, index) -> chunk.writeTo(reply, index));
  }

  /** The {@code count} elements from an index to the right. */
  public List<byte[]> range(int from, int count) {
    List<byte[]> elements = new ArrayList<>(count);
    if (count > 0) {
      visitRange(from, count, (chunk, index) -> elements.add(chunk.get(index)));
    }
    return elements;
  }

  private void visitRange(int from, int count, ObjIntConsumer<StringRun> visitor) {
    Place place = locate(from);
    int distance = place.end().indexAt(place.chunk(), chunks.count());
    for (int i = place.index(), left = count; left > 0; distance++, i = 0) {
      StringRun chunk = chunks.get(End.LEFT, distance);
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
      StringRun chunk = chunks.get(end, distance);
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
    if (size == 0 || !accepts(chunks.get(end, 0), end, element)) {
      insertChunk(end, 0, new StringRun(owner));
    }
    StringRun chunk = open(end, 0);
    chunk.add(end, element);
    close(chunk);
    size++;
  }

  /** A loader that adds elements at the right end. */
  public BulkLoader bulkLoader() {
    return new BulkLoader(
        GROWING_ELEMENTS,
        GROWING_BYTES,
        run -> {
          checkRoom(run.size());
          insertChunk(End.RIGHT, 0, run.copyFor(owner));
          size += run.size();
        });
  }

  /** Removes the outermost {@code count} elements of one end. */
  public void drop(End end, int count) {
    if (count == 0) {
      return;
    }
    record(end == End.LEFT ? DROP_LEFT : DROP_RIGHT, 0).putLong(count);
    size -= count;
    int left = count;
    while (left > 0 && chunks.get(end, 0).size() <= left) {
      left -= chunks.get(end, 0).size();
      chunkBytes -= chunks.get(end, 0).heapBytes();
      chunks.dropOutermost(end);
    }
    if (left > 0) {
      StringRun chunk = open(end, 0);
      chunk.drop(end, left);
      close(chunk);
    }
  }

  /** Keeps {@code count} elements from an index on. As on Redis, keeping all is a change too. */
  public void trim(int from, int count) {
    if (count == size) {
      record(DROP_LEFT, 0).putLong(0);
    }
    drop(End.LEFT, from);
    drop(End.RIGHT, size - count);
  }

  public void set(int index, byte[] element) {
    record(SET).putLong(index).putBytes(element);
    Place place = locate(index);
    StringRun chunk = open(place.end(), place.chunk());
    chunk.set(place.index(), element);
    close(chunk);
  }

  /** Adds an element so that it has this index. */
  public void insert(int index, byte[] element) {
    if (index == size) {
      push(End.RIGHT, element);
      return;
    }
    checkRoom(1);
    record(INSERT).putLong(index).putBytes(element);
    Place place = locate(index);
    while (!accepts(chunks.get(place.end(), place.chunk()), End.RIGHT, element)) {
      split(place.end(), place.chunk());
      place = locate(index);
    }
    StringRun chunk = open(place.end(), place.chunk());
    chunk.insert(place.index(), element);
    close(chunk);
    size++;
  }

  /** Removes up to {@code limit} matches, the nearest to one end, and says how many. */
  public int remove(byte[] element, End end, long limit) {
    int removed = 0;
    int distance = 0;
    for (; distance < chunks.count() && removed < limit; distance++) {
      removed += removeFromChunk(element, end, distance, limit - removed);
    }
    if (removed > 0) {
      long copiedBytes = (long) Math.min(removed, distance - 1) * CHUNK_BYTES;
      record(end == End.LEFT ? REMOVE_FROM_LEFT : REMOVE_FROM_RIGHT, copiedBytes)
          .putBytes(element)
          .putLong(removed);
      size -= removed;
      compact(end, Math.min(distance + 1, chunks.count()));
    }
    return removed;
  }

  @Override
  public ValueType<ListValue> type() {
    return TYPE;
  }

  @Override
  public String encoding() {
    boolean small =
        size <= LISTPACK_BYTES / LISTPACK_ELEMENT_BYTES
            && range(0, size).stream().mapToLong(each -> each.length + LISTPACK_ELEMENT_BYTES).sum()
                <= LISTPACK_BYTES;
    return small ? "listpack" : "quicklist";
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
    return FIXED_BYTES + chunkBytes;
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
    ListValue fork = new ListValue(chunks.copy());
    fork.chunkBytes = chunkBytes;
    fork.size = size;
    fork.owner = new Object();
    owner = new Object();
    return fork;
  }

  @Override
  public void replay(int operation, EffectReader fields) {
    switch (operation) {
      case PUSH_LEFT -> push(End.LEFT, fields.getBytes());
      case PUSH_RIGHT -> push(End.RIGHT, fields.getBytes());
      case DROP_LEFT -> drop(End.LEFT, fields.getInt());
      case DROP_RIGHT -> drop(End.RIGHT, fields.getInt());
      case REMOVE_FROM_LEFT -> remove(fields.getBytes(), End.LEFT, fields.getLong());
      case REMOVE_FROM_RIGHT -> remove(fields.getBytes(), End.RIGHT, fields.getLong());
      case INSERT -> insert(fields.getInt(), fields.getBytes());
      case SET -> set(fields.getInt(), fields.getBytes());
      default -> throw unknownOperation(operation);
    }
  }

  @Override
  public void describe(EffectSink out) {
    for (int distance = 0; distance < chunks.count(); distance++) {
      StringRun chunk = chunks.get(End.LEFT, distance);
      for (int i = 0; i < chunk.size(); i++) {
        chunk.writeTo(out.begin(PUSH_RIGHT), i);
      }
    }
  }

  private void checkRoom(int added) {
    if (size > Integer.MAX_VALUE - added) {
      throw new ErrorReply("ERR a list holds at most " + Integer.MAX_VALUE + " elements");
    }
  }

  private static boolean accepts(StringRun chunk, End end, byte[] element) {
    return (chunk.size() <= GROWING_ELEMENTS && chunk.packedBytes() <= GROWING_BYTES)
        || chunk.hasRoom(end, element);
  }

  private Place locate(int index) {
    End end = index < size / 2 ? End.LEFT : End.RIGHT;
    return chunks.locate(end, end.indexAt(index, size));
  }

  /** A chunk that is safe to change, and out of the memory total until {@link #close}. */
  private StringRun open(End end, int distance) {
    StringRun chunk = chunks.get(end, distance);
    chunkBytes -= chunk.heapBytes();
    chunks.forgetSize(end, distance);
    if (!chunk.isOwnedBy(owner)) {
      chunk = chunk.copyFor(owner);
      chunks.set(end, distance, chunk);
    }
    return chunk;
  }

  private void close(StringRun chunk) {
    chunkBytes += chunk.heapBytes();
  }

  private void insertChunk(End end, int distance, StringRun chunk) {
    chunks.insert(end, distance, chunk);
    close(chunk);
  }

  private void split(End end, int distance) {
    StringRun inner = open(end, distance);
    StringRun outer = inner.copyFor(owner);
    inner.drop(end, inner.size() / 2);
    outer.drop(end.opposite(), inner.size());
    close(inner);
    insertChunk(end, distance, outer);
  }

  private int removeFromChunk(byte[] element, End end, int distance, long limit) {
    StringRun chunk = chunks.get(end, distance);
    int index = chunk.indexOf(element, end.indexAt(0, chunk.size()), end.step());
    if (index < 0) {
      return 0;
    }
    chunk = open(end, distance);
    int removed = 0;
    while (index >= 0) {
      chunk.remove(index, 1);
      int next = end == End.LEFT ? index : index - 1;
      index = ++removed < limit ? chunk.indexOf(element, next, end.step()) : -1;
    }
    close(chunk);
    return removed;
  }

  /** Among the outermost {@code count} chunks, drops the empty and joins the sparse. */
  private void compact(End end, int count) {
    int kept = count;
    for (int distance = count - 1; distance >= 0; distance--) {
      StringRun chunk = chunks.get(end, distance);
      if (chunk.size() == 0) {
        chunkBytes -= chunk.heapBytes();
      } else if (kept < count && areSparse(chunk, chunks.get(end, kept))) {
        StringRun inner = open(end, kept);
        for (int i = chunk.size() - 1; i >= 0; i--) {
          inner.add(end, chunk.get(end.indexAt(i, chunk.size())));
        }
        close(inner);
        chunkBytes -= chunk.heapBytes();
      } else {
        chunks.set(end, --kept, chunk);
      }
    }
    for (; kept > 0; kept--) {
      chunks.dropOutermost(end);
    }
  }

  private static boolean areSparse(StringRun first, StringRun second) {
    return first.size() + second.size() <= GROWING_ELEMENTS / 2
        && first.packedBytes() + second.packedBytes() <= GROWING_BYTES / 2;
  }
}
