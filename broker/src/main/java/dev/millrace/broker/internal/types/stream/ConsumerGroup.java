package dev.millrace.broker.internal.types.stream;

import static java.util.Objects.requireNonNull;

import dev.millrace.broker.internal.bytes.Bytes;
import dev.millrace.broker.internal.bytes.Heap;
import dev.millrace.broker.internal.collection.Keyed;
import dev.millrace.broker.internal.collection.RankedTree;
import dev.millrace.broker.internal.effect.EffectSink;
import dev.millrace.broker.internal.effect.EffectWriter;
import java.util.Comparator;
import java.util.List;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * The state of a consumer group, which a {@link GroupEditor} changes. Its key is its name. Each
 * pending entry is listed by id, by delivery time, and under its consumer if it has one.
 */
public final class ConsumerGroup extends Keyed {
  /** A count of entries read, or a lag, that deletions have made unknowable. */
  public static final long UNKNOWN = -1;

  private static final int FIXED_BYTES = Heap.objectBytes(544);
  private static final int PENDING_ENTRY_BYTES = Heap.objectBytes(136);
  private static final Comparator<PendingEntry> BY_SERIAL =
      (left, right) -> Long.compare(left.serial, right.serial);

  final @Nullable Object owner;
  StreamId lastDeliveredId = StreamId.MIN;
  long entriesRead = UNKNOWN;
  private final Directory<StreamConsumer> consumers;
  private final PendingList pending;
  private final RankedTree<PendingEntry> byDeliveryTime;
  private long consumerBytes;
  private long nextSerial;
  private int released;

  ConsumerGroup(byte[] name, @Nullable Object owner) {
    super(name);
    this.owner = owner;
    consumers = new Directory<>();
    pending = new PendingList();
    byDeliveryTime = new RankedTree<>(BY_SERIAL);
  }

  /** A copy that another owner may change, in constant time. */
  ConsumerGroup(ConsumerGroup original, @Nullable Object owner) {
    super(original.key());
    this.owner = owner;
    lastDeliveredId = original.lastDeliveredId;
    entriesRead = original.entriesRead;
    consumers = original.consumers.fork();
    pending = original.pending.fork();
    byDeliveryTime = original.byDeliveryTime.fork();
    consumerBytes = original.consumerBytes;
    nextSerial = original.nextSerial;
    released = original.released;
  }

  public StreamId lastDeliveredId() {
    return lastDeliveredId;
  }

  public long entriesRead() {
    return entriesRead;
  }

  public List<StreamConsumer> consumers() {
    return consumers;
  }

  public @Nullable StreamConsumer consumer(byte[] name) {
    return consumers.find(name);
  }

  public PendingList pending() {
    return pending;
  }

  /** How many pending entries were given back and have no consumer. */
  public int released() {
    return released;
  }

  /** Visits pending entries, the longest idle first, until the visitor returns false. */
  public void visitByIdleness(Predicate<PendingEntry> visitor) {
    byDeliveryTime.visit(0, pending.size(), (order, entry) -> visitor.test(entry));
  }

  long heapBytes() {
    long fixed = FIXED_BYTES + Bytes.heapBytes(key().length);
    return fixed + consumerBytes + (long) pending.size() * PENDING_ENTRY_BYTES;
  }

  /** The consumer with this name, made safe to change, and created if it is missing. */
  StreamConsumer openConsumer(byte[] name) {
    StreamConsumer consumer = consumers.find(name);
    if (consumer == null) {
      consumer = new StreamConsumer(name, owner, new PendingList());
      consumerBytes += consumer.heapBytes();
      consumers.put(consumer);
    } else if (consumer.owner != owner) {
      consumer = consumer.copyFor(owner);
      consumers.put(consumer);
    }
    return consumer;
  }

  void deleteConsumer(byte[] name) {
    StreamConsumer consumer = requireNonNull(consumers.find(name));
    consumer
        .pending()
        .visitFrom(
            StreamId.MIN,
            entry -> {
              unlist(entry);
              return true;
            });
    consumers.drop(consumer);
    consumerBytes -= consumer.heapBytes();
  }

  /** Makes an id pending, under an open consumer or none, in place of any earlier delivery. */
  void assign(StreamId id, @Nullable StreamConsumer consumer, long atMillis, long deliveries) {
    remove(id);
    byte[] name = consumer == null ? null : consumer.key();
    PendingEntry entry = new PendingEntry(id, name, atMillis, deliveries, nextSerial++);
    pending.add(entry);
    byDeliveryTime.add(atMillis, entry);
    if (consumer == null) {
      released++;
    } else {
      consumer.pending().add(entry);
    }
  }

  boolean remove(StreamId id) {
    PendingEntry entry = pending.find(id);
    if (entry == null) {
      return false;
    }
    unlist(entry);
    byte[] holder = entry.consumer();
    if (holder == null) {
      released--;
    } else {
      openConsumer(holder).pending().remove(entry);
    }
    return true;
  }

  void describe(EffectSink out) {
    begin(out, StreamEffect.CREATE_GROUP);
    writePosition(out);
    consumers.forEach(consumer -> consumer.writeTo(begin(out, StreamEffect.PUT_CONSUMER)));
    visitByIdleness(
        entry -> {
          writeAssignment(
              out, entry.id(), entry.consumer(), entry.deliveredAtMillis(), entry.deliveries());
          return true;
        });
  }

  EffectWriter begin(EffectSink out, int operation) {
    out.signal(key(), 0);
    return out.begin(operation).putBytes(key());
  }

  void writePosition(EffectSink out) {
    lastDeliveredId.writeTo(begin(out, StreamEffect.MOVE_GROUP)).putLong(entriesRead);
  }

  void writeAssignment(
      EffectSink out, StreamId id, byte @Nullable [] consumer, long atMillis, long deliveries) {
    EffectWriter effect = id.writeTo(begin(out, StreamEffect.ASSIGN)).putBoolean(consumer != null);
    if (consumer != null) {
      effect.putBytes(consumer);
    }
    effect.putLong(atMillis).putLong(deliveries);
  }

  private void unlist(PendingEntry entry) {
    pending.remove(entry);
    byDeliveryTime.remove(entry.deliveredAtMillis(), entry);
  }
}
