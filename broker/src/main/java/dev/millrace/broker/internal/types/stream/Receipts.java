package dev.millrace.broker.internal.types.stream;

import dev.millrace.broker.internal.bytes.Bytes;
import dev.millrace.broker.internal.collection.RankedTree;
import dev.millrace.broker.internal.effect.EffectReader;
import dev.millrace.broker.internal.effect.EffectSink;
import dev.millrace.broker.internal.timer.TimerQueue;
import java.util.Arrays;
import java.util.Comparator;
import java.util.function.BiConsumer;
import java.util.function.ObjIntConsumer;
import org.jspecify.annotations.Nullable;

/**
 * Which entry each recent message of each producer became, so that a resent one adds nothing. A
 * receipt lasts for a set time from its entry's id, and each producer keeps only its latest few.
 */
public final class Receipts {
  public static final int DEFAULT_DURATION_SECONDS = 100;
  public static final int DEFAULT_MAX_PER_PRODUCER = 100;

  private static final int RECEIPT_BYTES = 100;
  private static final Comparator<Receipt> BY_PRODUCER =
      (left, right) -> Arrays.compare(left.producer, right.producer);
  private static final Comparator<Receipt> BY_MESSAGE =
      BY_PRODUCER.thenComparing((left, right) -> Arrays.compare(left.message, right.message));
  private static final Comparator<Receipt> BY_AGE =
      Comparator.<Receipt, StreamId>comparing(receipt -> receipt.id).thenComparing(BY_MESSAGE);
  private static final Comparator<Receipt> BY_PRODUCER_AND_AGE = BY_PRODUCER.thenComparing(BY_AGE);

  private final EffectSink effects;
  private RankedTree<Receipt> byMessage = new RankedTree<>(BY_MESSAGE);
  private RankedTree<Receipt> byProducer = new RankedTree<>(BY_PRODUCER_AND_AGE);
  private RankedTree<Receipt> byAge = new RankedTree<>(BY_AGE);
  private int durationSeconds = DEFAULT_DURATION_SECONDS;
  private int maxPerProducer = DEFAULT_MAX_PER_PRODUCER;
  private int producers;
  private long added;
  private long duplicates;
  private long receiptBytes;

  private static final class Receipt {
    final byte[] producer;
    final byte[] message;
    final StreamId id;

    /** Spares most comparisons of bytes. */
    final int messageHash;

    Receipt(byte[] producer, byte[] message, StreamId id) {
      this.producer = producer;
      this.message = message;
      this.id = id;
      messageHash = Arrays.hashCode(message);
    }

    long heapBytes() {
      return RECEIPT_BYTES + Bytes.heapBytes(producer.length) + Bytes.heapBytes(message.length);
    }
  }

  Receipts(EffectSink effects) {
    this.effects = effects;
  }

  Receipts fork(EffectSink forkEffects) {
    Receipts fork = new Receipts(forkEffects);
    fork.byMessage = byMessage.fork();
    fork.byProducer = byProducer.fork();
    fork.byAge = byAge.fork();
    fork.durationSeconds = durationSeconds;
    fork.maxPerProducer = maxPerProducer;
    fork.producers = producers;
    fork.added = added;
    fork.duplicates = duplicates;
    fork.receiptBytes = receiptBytes;
    return fork;
  }

  public int durationSeconds() {
    return durationSeconds;
  }

  public int maxPerProducer() {
    return maxPerProducer;
  }

  public int producers() {
    return producers;
  }

  public int size() {
    return byAge.size();
  }

  /** How many receipts were ever added. */
  public long added() {
    return added;
  }

  /** How many resent messages were ever recognised. */
  public long duplicates() {
    return duplicates;
  }

  public @Nullable StreamId find(byte[] producer, byte[] message) {
    Receipt wanted = new Receipt(producer, message, StreamId.MIN);
    int rank = byMessage.rankOf(wanted.messageHash, wanted);
    return rank < 0 ? null : byMessage.get(rank).id;
  }

  /** Adds the receipt of a message that has none. */
  public void add(byte[] producer, byte[] message, StreamId id) {
    Receipt receipt = new Receipt(producer, message, id);
    write(effects, receipt);
    int held = countOf(producer);
    if (held == maxPerProducer) {
      unlist(byProducer.get(countBelow(producer)));
    }
    byMessage.add(receipt.messageHash, receipt);
    byProducer.add(0, receipt);
    byAge.add(receipt.id.order(), receipt);
    receiptBytes += receipt.heapBytes();
    producers += held == 0 ? 1 : 0;
    added++;
  }

  /** Visits each producer with its count of receipts, and then those, the oldest first. */
  public void forEachProducer(
      ObjIntConsumer<byte[]> producerVisitor, BiConsumer<byte[], StreamId> messageVisitor) {
    for (int rank = 0; rank < size(); ) {
      byte[] producer = byProducer.get(rank).producer;
      int count = countOf(producer);
      producerVisitor.accept(producer, count);
      for (int end = rank + count; rank < end; rank++) {
        Receipt receipt = byProducer.get(rank);
        messageVisitor.accept(receipt.message, receipt.id);
      }
    }
  }

  public void countDuplicate() {
    setCounts(added, duplicates + 1);
  }

  /** Sets both limits. If either changes, all receipts are forgotten. */
  public void configure(int newDurationSeconds, int newMaxPerProducer) {
    if (newDurationSeconds == durationSeconds && newMaxPerProducer == maxPerProducer) {
      return;
    }
    durationSeconds = newDurationSeconds;
    maxPerProducer = newMaxPerProducer;
    writeLimits(effects);
    byMessage = new RankedTree<>(BY_MESSAGE);
    byProducer = new RankedTree<>(BY_PRODUCER_AND_AGE);
    byAge = new RankedTree<>(BY_AGE);
    producers = 0;
    receiptBytes = 0;
  }

  /** Forgets up to {@code limit} of the receipts that are due. */
  public void expire(long nowMillis, int limit) {
    if (dueAtMillis() <= nowMillis) {
      effects.begin(StreamEffect.EXPIRE_RECEIPTS).putLong(nowMillis).putLong(limit);
    }
    for (int i = 0; i < limit && dueAtMillis() <= nowMillis; i++) {
      Receipt oldest = byAge.get(0);
      unlist(oldest);
      producers -= countOf(oldest.producer) == 0 ? 1 : 0;
    }
  }

  long dueAtMillis() {
    Receipt oldest = byAge.first();
    long durationMillis = durationSeconds * 1000L;
    return oldest == null
            || Long.compareUnsigned(oldest.id.millis(), TimerQueue.NEVER - durationMillis) >= 0
        ? TimerQueue.NEVER
        : oldest.id.millis() + durationMillis;
  }

  long heapBytes() {
    return byAge.heapBytes() * 3 + receiptBytes;
  }

  void replay(int operation, EffectReader fields) {
    switch (operation) {
      case StreamEffect.CONFIGURE_RECEIPTS -> configure(fields.getInt(), fields.getInt());
      case StreamEffect.ADD_RECEIPT ->
          add(fields.getBytes(), fields.getBytes(), StreamId.read(fields));
      case StreamEffect.EXPIRE_RECEIPTS -> expire(fields.getLong(), fields.getInt());
      case StreamEffect.SET_RECEIPT_COUNTS -> setCounts(fields.getLong(), fields.getLong());
      default -> throw new IllegalArgumentException("not an effect on receipts: " + operation);
    }
  }

  void describe(EffectSink out) {
    writeLimits(out);
    for (int rank = 0; rank < size(); rank++) {
      write(out, byAge.get(rank));
    }
    writeCounts(out);
  }

  public void setCounts(long newAdded, long newDuplicates) {
    added = newAdded;
    duplicates = newDuplicates;
    writeCounts(effects);
  }

  private int countBelow(byte[] producer) {
    return byProducer.countWhile((order, each) -> Arrays.compare(each.producer, producer) < 0);
  }

  private int countOf(byte[] producer) {
    return byProducer.countWhile((order, each) -> Arrays.compare(each.producer, producer) <= 0)
        - countBelow(producer);
  }

  private void unlist(Receipt receipt) {
    byMessage.remove(receipt.messageHash, receipt);
    byProducer.remove(0, receipt);
    byAge.remove(receipt.id.order(), receipt);
    receiptBytes -= receipt.heapBytes();
  }

  private void writeLimits(EffectSink out) {
    out.begin(StreamEffect.CONFIGURE_RECEIPTS).putLong(durationSeconds).putLong(maxPerProducer);
  }

  private void writeCounts(EffectSink out) {
    out.begin(StreamEffect.SET_RECEIPT_COUNTS).putLong(added).putLong(duplicates);
  }

  private static void write(EffectSink out, Receipt receipt) {
    receipt.id.writeTo(
        out.begin(StreamEffect.ADD_RECEIPT).putBytes(receipt.producer).putBytes(receipt.message));
  }
}
