package dev.millrace.broker.jobs;

import dev.millrace.broker.effect.EffectReader;
import dev.millrace.broker.effect.EffectWriter;
import dev.millrace.broker.types.RankedTree;
import org.jspecify.annotations.Nullable;

/** The latest events of a queue, numbered from 1 without gaps. */
public final class EventLog {
  private static final int ENTRY_BYTES = 48;

  /** One event. The job id is empty if it is about the queue. */
  @SuppressWarnings("ArrayRecordComponent") // Entries are never compared.
  public record Entry(long atMillis, EventType type, byte[] jobId, byte @Nullable [] detail) {
    long textBytes() {
      return (long) jobId.length + (detail == null ? 0 : detail.length);
    }

    void write(EffectWriter out) {
      out.putLong(atMillis).putLong(Fields.code(type)).putBytes(jobId);
      Fields.putOptional(out, detail);
    }

    static Entry read(EffectReader in) {
      return new Entry(
          in.getLong(),
          Fields.getEnum(in, EventType.values()),
          in.getBytes(),
          Fields.getOptional(in));
    }
  }

  private final RankedTree<Entry> entries;
  private long lastId;
  private long textBytes;

  EventLog() {
    entries = new RankedTree<>((unusedFirst, unusedSecond) -> 0);
  }

  /** Forks the original. */
  EventLog(EventLog original) {
    entries = original.entries.fork();
    lastId = original.lastId;
    textBytes = original.textBytes;
  }

  public long lastId() {
    return lastId;
  }

  /** The id of the last event that is no longer kept, or 0. */
  public long trimmedId() {
    return lastId - entries.size();
  }

  /** Visits the kept events after {@code id} with their ids, until the visitor returns false. */
  public void visitAfter(long id, RankedTree.Probe<Entry> visitor) {
    entries.visit((int) Math.max(0, id - trimmedId()), entries.size(), visitor);
  }

  @Nullable Entry find(long id) {
    return id > trimmedId() ? entries.get((int) (id - trimmedId() - 1)) : null;
  }

  long heapBytes() {
    return textBytes + (long) entries.size() * ENTRY_BYTES;
  }

  /** Makes an empty log go on after this id. */
  void startAfter(long id) {
    lastId = id;
  }

  void append(Entry entry) {
    entries.add(++lastId, entry);
    textBytes += entry.textBytes();
  }

  void trim(long maxEntries, long maxBytes) {
    while (entries.size() > maxEntries || textBytes > maxBytes) {
      textBytes -= entries.removeAt(0).textBytes();
    }
  }
}
