package dev.millrace.broker.internal.types.stream;

import static java.util.Objects.requireNonNull;

import dev.millrace.broker.internal.block.BlockStore;
import dev.millrace.broker.internal.bytes.Heap;
import dev.millrace.broker.internal.effect.EffectReader;
import dev.millrace.broker.internal.effect.EffectSink;
import dev.millrace.broker.internal.effect.EffectWriter;
import dev.millrace.broker.internal.types.Value;
import dev.millrace.broker.internal.types.ValueType;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A stream. It forks in constant time: both sides share blocks, groups and consumers, and copy each
 * before they first write there. Unlike other collections, it outlives its last entry.
 */
public final class StreamValue extends Value {
  public static final ValueType<StreamValue> TYPE =
      new ValueType<>("stream", 5, StreamValue.class, seed -> new StreamValue());

  private static final int FIXED_BYTES = Heap.objectBytes(424);

  long groupBytes;
  private final EffectSink bookkeeping =
      new EffectSink() {
        @Override
        public EffectWriter begin(int operation) {
          return recordBookkeeping(operation);
        }

        @Override
        public void signal(Object topic, long position) {
          StreamValue.this.signal(topic, position);
        }
      };
  private final EntryLog entries;
  private final Directory<ConsumerGroup> groups;
  private final Receipts receipts;
  private @Nullable Object owner;
  private StreamId lastId = StreamId.MIN;
  private StreamId maxDeletedId = StreamId.MIN;
  private long entriesAdded;

  private StreamValue() {
    entries = new EntryLog();
    groups = new Directory<>();
    receipts = new Receipts(bookkeeping);
  }

  private StreamValue(StreamValue original) {
    entries = original.entries.fork();
    groups = original.groups.fork();
    receipts = original.receipts.fork(bookkeeping);
    owner = new Object();
    lastId = original.lastId;
    maxDeletedId = original.maxDeletedId;
    entriesAdded = original.entriesAdded;
    groupBytes = original.groupBytes;
  }

  public EntryLog entries() {
    return entries;
  }

  public Receipts receipts() {
    return receipts;
  }

  /** The id that the next entry's must exceed. */
  public StreamId lastId() {
    return lastId;
  }

  /** The highest id that was deleted by name. Trimming does not count. */
  public StreamId maxDeletedId() {
    return maxDeletedId;
  }

  public long entriesAdded() {
    return entriesAdded;
  }

  /** The groups in the order of their names, for reading. */
  public List<ConsumerGroup> groups() {
    return groups;
  }

  public @Nullable ConsumerGroup group(byte[] name) {
    return groups.find(name);
  }

  /** Adds an entry above {@link #lastId}, with the strings from an index on as its pairs. */
  public void append(StreamId id, byte[][] strings, int from, BlockLimits limits) {
    append(id, entries.lastBlockAdmits(id, strings, from, limits), strings, from);
  }

  /** Deletes an entry, and says whether it existed. */
  public boolean delete(StreamId id) {
    return remove(id, true);
  }

  /** Prepares the groups for an entry's removal, and says whether it may go. */
  public boolean settleReferences(StreamId id, References references) {
    for (int rank = 0; references != References.KEEPREF && rank < groups.size(); rank++) {
      ConsumerGroup group = groups.get(rank);
      boolean isPending = group.pending().find(id) != null;
      if (references == References.ACKED && (isPending || group.lastDeliveredId.isBefore(id))) {
        return false;
      }
      if (isPending) {
        edit(group).acknowledge(id);
      }
    }
    return true;
  }

  public void setHistory(StreamId newLastId, long newEntriesAdded, StreamId newMaxDeletedId) {
    lastId = newLastId;
    entriesAdded = newEntriesAdded;
    maxDeletedId = newMaxDeletedId;
    writeHistory(bookkeeping);
  }

  /** Adds a group whose name is not in use. */
  public GroupEditor createGroup(byte[] name) {
    ConsumerGroup group = new ConsumerGroup(name, owner);
    group.begin(bookkeeping, StreamEffect.CREATE_GROUP);
    groups.put(group);
    groupBytes += group.heapBytes();
    return edit(group);
  }

  /** Removes a group, and says whether it existed. */
  public boolean destroyGroup(byte[] name) {
    ConsumerGroup group = groups.find(name);
    if (group != null) {
      group.begin(bookkeeping, StreamEffect.DESTROY_GROUP);
      groups.drop(group);
      groupBytes -= group.heapBytes();
    }
    return group != null;
  }

  /** Takes a group to be changed. Taking it is not yet a change. */
  public @Nullable GroupEditor editGroup(byte[] name) {
    ConsumerGroup group = groups.find(name);
    return group == null ? null : edit(group);
  }

  @Override
  public ValueType<StreamValue> type() {
    return TYPE;
  }

  @Override
  public boolean isEmpty() {
    return false;
  }

  @Override
  public long elementCount() {
    return entries.size();
  }

  @Override
  public long heapBytes() {
    return FIXED_BYTES + entries.heapBytes() + groupBytes + receipts.heapBytes();
  }

  @Override
  public long diskBytes() {
    return entries.diskBytes();
  }

  @Override
  public long spillableBytes() {
    return entries.hotBytes();
  }

  @Override
  public void spill(BlockStore store, long keptBytes) {
    entries.spill(store, keptBytes);
  }

  @Override
  public long dueAtMillis() {
    return receipts.dueAtMillis();
  }

  @Override
  public StreamValue fork() {
    owner = new Object();
    return new StreamValue(this);
  }

  @Override
  public void replay(int operation, EffectReader fields) {
    switch (operation) {
      case StreamEffect.APPEND ->
          append(StreamId.read(fields), fields.getBoolean(), readStrings(fields), 0);
      case StreamEffect.REMOVE_FIRST -> removeFirst(fields.getLong());
      case StreamEffect.REMOVE -> remove(StreamId.read(fields), fields.getBoolean());
      case StreamEffect.SET_HISTORY ->
          setHistory(StreamId.read(fields), fields.getLong(), StreamId.read(fields));
      case StreamEffect.BLOCK -> entries.restoreBlock(fields);
      case StreamEffect.COLD_BLOCKS -> entries.restoreColdBlocks(fields);
      case StreamEffect.CREATE_GROUP -> createGroup(fields.getBytes());
      case StreamEffect.DESTROY_GROUP -> destroyGroup(fields.getBytes());
      case StreamEffect.MOVE_GROUP,
          StreamEffect.PUT_CONSUMER,
          StreamEffect.DELETE_CONSUMER,
          StreamEffect.DELIVER,
          StreamEffect.ASSIGN,
          StreamEffect.ACKNOWLEDGE ->
          requireNonNull(editGroup(fields.getBytes())).replay(operation, fields);
      case StreamEffect.CONFIGURE_RECEIPTS,
          StreamEffect.ADD_RECEIPT,
          StreamEffect.EXPIRE_RECEIPTS,
          StreamEffect.SET_RECEIPT_COUNTS ->
          receipts.replay(operation, fields);
      default -> throw unknownOperation(operation);
    }
  }

  @Override
  public void describe(EffectSink out) {
    entries.describe(out);
    writeHistory(out);
    groups.forEach(group -> group.describe(out));
    receipts.describe(out);
  }

  /** The highest id that every group has been given. */
  StreamId readByAllGroups() {
    return groups.stream()
        .map(ConsumerGroup::lastDeliveredId)
        .min(StreamId::compareTo)
        .orElse(StreamId.MAX);
  }

  /** Whether any group has a pending entry between two ids, both included. */
  boolean hasPendingBetween(StreamId first, StreamId last) {
    for (ConsumerGroup group : groups) {
      PendingList pending = group.pending();
      int rank = pending.countBelow(first);
      if (rank < pending.size() && !last.isBefore(pending.get(rank).id())) {
        return true;
      }
    }
    return false;
  }

  void removeFirst(long count) {
    if (count > 0) {
      record(StreamEffect.REMOVE_FIRST, 0).putLong(count);
      entries.removeFirst(count);
    }
  }

  boolean remove(StreamId id, boolean byName) {
    if (!entries.remove(id)) {
      return false;
    }
    id.writeTo(record(StreamEffect.REMOVE)).putBoolean(byName);
    if (byName && maxDeletedId.isBefore(id)) {
      maxDeletedId = id;
    }
    return true;
  }

  private void append(StreamId id, boolean inLastBlock, byte[][] strings, int from) {
    int room = EntryBlock.roomFor(strings, from);
    if (inLastBlock) {
      entries.thawLastBlock();
    }
    EffectWriter effect = id.writeTo(record(StreamEffect.APPEND, 0));
    effect.putBoolean(inLastBlock).putLong(strings.length - from);
    for (int i = from; i < strings.length; i++) {
      effect.putBytes(strings[i]);
    }
    entries.append(id, strings, from, room, inLastBlock);
    lastId = id;
    entriesAdded++;
    signalLevel(id);
  }

  private GroupEditor edit(ConsumerGroup group) {
    ConsumerGroup writable = group;
    if (group.owner != owner) {
      writable = new ConsumerGroup(group, owner);
      groups.put(writable);
    }
    return new GroupEditor(this, writable, bookkeeping);
  }

  private void writeHistory(EffectSink out) {
    maxDeletedId.writeTo(lastId.writeTo(out.begin(StreamEffect.SET_HISTORY)).putLong(entriesAdded));
  }

  private static byte[][] readStrings(EffectReader fields) {
    byte[][] strings = new byte[fields.getInt()][];
    for (int i = 0; i < strings.length; i++) {
      strings[i] = fields.getBytes();
    }
    return strings;
  }
}
