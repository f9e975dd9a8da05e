package dev.millrace.broker.internal.jobs;

import dev.millrace.broker.internal.collection.RecordLog;
import dev.millrace.broker.internal.effect.EffectReader;
import dev.millrace.broker.internal.effect.EffectWriter;
import dev.millrace.broker.internal.effect.Fields;
import java.util.Arrays;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** The latest events of a queue, numbered from 1 without gaps. */
public final class EventLog {
  /** One event. The job id is empty if it is about the queue. */
  @SuppressWarnings("ArrayRecordComponent") // Entries are never compared.
  public record Entry(long atMillis, EventType type, byte[] jobId, byte @Nullable [] detail) {
    void write(EffectWriter out) {
      out.putLong(Fields.code(type)).putLong(atMillis).putBytes(jobId);
      Fields.putOptional(out, detail);
    }

    static Entry read(EffectReader in) {
      EventType type = Fields.getEnum(in, TYPES);
      return new Entry(in.getLong(), type, in.getBytes(), Fields.getOptional(in));
    }
  }

  private static final EventType[] TYPES = EventType.values();

  final RecordLog records;

  EventLog(RecordLog records) {
    this.records = records;
  }

  public long lastId() {
    return records.lastId();
  }

  /** The id of the last event that is no longer kept, or 0. */
  public long trimmedId() {
    return records.droppedId();
  }

  /** A kept event. */
  public Entry get(long id) {
    return Entry.read(records.read(id));
  }

  /** The type of a kept event, without copying the rest. */
  public EventType typeOf(long id) {
    return Fields.getEnum(records.read(id), TYPES);
  }

  int hashOfLast() {
    if (records.size() == 0) {
      return 0;
    }
    Entry last = get(lastId());
    return Objects.hash(last.atMillis, Fields.code(last.type), Arrays.hashCode(last.jobId));
  }

  void append(Entry entry) {
    entry.write(records.begin());
    records.commit();
  }

  void trim(long maxEntries, long maxBytes) {
    while (records.size() > maxEntries || records.bytes() > maxBytes) {
      records.dropFirst();
    }
  }
}
