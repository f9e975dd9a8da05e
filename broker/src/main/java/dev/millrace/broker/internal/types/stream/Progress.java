package dev.millrace.broker.internal.types.stream;

import static dev.millrace.broker.internal.types.stream.ConsumerGroup.UNKNOWN;

/**
 * Works out how far groups have read a stream, from its counters alone. A deletion in the part that
 * matters leaves the answer {@link ConsumerGroup#UNKNOWN}. It holds while no entry comes or goes.
 */
public final class Progress {
  private final StreamId firstId;
  private final StreamId lastId;
  private final StreamId maxDeletedId;
  private final long added;
  private final long length;

  public Progress(StreamValue stream) {
    firstId = stream.entries().firstId();
    lastId = stream.lastId();
    maxDeletedId = stream.maxDeletedId();
    added = stream.entriesAdded();
    length = stream.entries().size();
  }

  /** How many entries the group has yet to be given. */
  public long lag(ConsumerGroup group) {
    if (added == 0 || length == 0) {
      return 0;
    }
    if (group.lastDeliveredId.isBefore(firstId) && maxDeletedId.isBefore(firstId)) {
      return length;
    }
    long read = countsExactly(group) ? group.entriesRead : addedUpTo(group.lastDeliveredId);
    return read == UNKNOWN ? UNKNOWN : added - read;
  }

  /** The group's count of entries read, once it is given the next entry, which has this id. */
  long entriesReadAfter(ConsumerGroup group, StreamId id) {
    return countsExactly(group) && !group.lastDeliveredId.isBefore(firstId)
        ? group.entriesRead + 1
        : addedUpTo(id);
  }

  private boolean countsExactly(ConsumerGroup group) {
    return group.entriesRead != UNKNOWN
        && (maxDeletedId.equals(StreamId.MIN) || maxDeletedId.isBefore(group.lastDeliveredId));
  }

  /** How many entries were ever added with ids up to this one, in a stream that is not empty. */
  private long addedUpTo(StreamId id) {
    if (!id.equals(StreamId.MIN) && id.isBefore(maxDeletedId)) {
      return UNKNOWN;
    }
    if (id.equals(lastId)) {
      return added;
    }
    if (firstId.isBefore(id) || !maxDeletedId.isBefore(firstId)) {
      return UNKNOWN;
    }
    return added - length + (id.equals(firstId) ? 1 : 0);
  }
}
