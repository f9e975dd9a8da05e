package dev.millrace.broker.internal.types.stream;

import dev.millrace.broker.internal.effect.EffectReader;
import dev.millrace.broker.internal.effect.EffectSink;
import org.jspecify.annotations.Nullable;

/** Changes one group of a stream that was taken for writing, and records each change. */
public final class GroupEditor {
  private final StreamValue stream;
  private final ConsumerGroup group;
  private final EffectSink effects;

  GroupEditor(StreamValue stream, ConsumerGroup group, EffectSink effects) {
    this.stream = stream;
    this.group = group;
    this.effects = effects;
  }

  public StreamValue stream() {
    return stream;
  }

  public ConsumerGroup group() {
    return group;
  }

  public void moveTo(StreamId lastDeliveredId, long entriesRead) {
    group.lastDeliveredId = lastDeliveredId;
    group.entriesRead = entriesRead;
    group.writePosition(effects);
  }

  /** Adds a consumer unless it exists, and says whether it did. */
  public boolean createConsumer(byte[] name, long nowMillis) {
    boolean missing = group.consumer(name) == null;
    if (missing) {
      putConsumer(name, nowMillis, StreamConsumer.NEVER_ACTIVE);
    }
    return missing;
  }

  /**
   * Notes that an existing consumer has asked for entries, and returns it for use here. This alone
   * is not recorded: an idle poll must neither write to disk nor wake other readers.
   */
  public StreamConsumer see(byte[] name, long nowMillis) {
    StreamConsumer consumer = group.openConsumer(name);
    consumer.seenAtMillis = nowMillis;
    return consumer;
  }

  /** Notes that a consumer has claimed entries. */
  public void markActive(StreamConsumer consumer, long nowMillis) {
    putConsumer(consumer.key(), nowMillis, nowMillis);
  }

  /** Deletes an existing consumer with its pending entries. */
  public void deleteConsumer(byte[] name) {
    group.begin(effects, StreamEffect.DELETE_CONSUMER).putBytes(name);
    long before = group.heapBytes();
    group.deleteConsumer(name);
    account(before);
  }

  /** Hands over the next {@code count} new entries, which must exist and be at least one. */
  public void deliver(StreamConsumer consumer, int count, boolean awaitAck, long nowMillis) {
    group
        .begin(effects, StreamEffect.DELIVER)
        .putBytes(consumer.key())
        .putLong(count)
        .putBoolean(awaitAck)
        .putLong(nowMillis);
    long before = group.heapBytes();
    Progress progress = new Progress(stream);
    EntryCursor cursor = stream.entries().upFrom(group.lastDeliveredId.next());
    for (int i = 0; i < count && cursor.advance(); i++) {
      StreamId id = cursor.id();
      group.entriesRead = progress.entriesReadAfter(group, id);
      group.lastDeliveredId = id;
      if (awaitAck) {
        group.assign(id, consumer, nowMillis, 1);
      }
    }
    consumer.seenAtMillis = nowMillis;
    consumer.activeAtMillis = awaitAck ? nowMillis : consumer.activeAtMillis;
    account(before);
  }

  /** Makes an id pending under a consumer, or under none, in place of any earlier delivery. */
  public void assign(
      StreamId id, @Nullable StreamConsumer consumer, long atMillis, long deliveries) {
    byte[] name = consumer == null ? null : consumer.key();
    group.writeAssignment(effects, id, name, atMillis, deliveries);
    long before = group.heapBytes();
    group.assign(id, consumer, atMillis, deliveries);
    account(before);
  }

  /** Ends an id's being pending, and says whether it was. */
  public boolean acknowledge(StreamId id) {
    long before = group.heapBytes();
    if (!group.remove(id)) {
      return false;
    }
    id.writeTo(group.begin(effects, StreamEffect.ACKNOWLEDGE));
    account(before);
    return true;
  }

  void replay(int operation, EffectReader fields) {
    switch (operation) {
      case StreamEffect.MOVE_GROUP -> moveTo(StreamId.read(fields), fields.getLong());
      case StreamEffect.PUT_CONSUMER ->
          putConsumer(fields.getBytes(), fields.getLong(), fields.getLong());
      case StreamEffect.DELETE_CONSUMER -> deleteConsumer(fields.getBytes());
      case StreamEffect.DELIVER ->
          deliver(consumer(fields), fields.getInt(), fields.getBoolean(), fields.getLong());
      case StreamEffect.ASSIGN ->
          assign(
              StreamId.read(fields),
              fields.getBoolean() ? consumer(fields) : null,
              fields.getLong(),
              fields.getLong());
      case StreamEffect.ACKNOWLEDGE -> acknowledge(StreamId.read(fields));
      default -> throw new IllegalArgumentException("not an effect on a group: " + operation);
    }
  }

  private StreamConsumer consumer(EffectReader fields) {
    return group.openConsumer(fields.getBytes());
  }

  /** Sets the times of a consumer, which is created if it is missing. */
  public void putConsumer(byte[] name, long seenAtMillis, long activeAtMillis) {
    long before = group.heapBytes();
    StreamConsumer consumer = see(name, seenAtMillis);
    consumer.activeAtMillis = activeAtMillis;
    consumer.writeTo(group.begin(effects, StreamEffect.PUT_CONSUMER));
    account(before);
  }

  private void account(long bytesBefore) {
    stream.groupBytes += group.heapBytes() - bytesBefore;
  }
}
