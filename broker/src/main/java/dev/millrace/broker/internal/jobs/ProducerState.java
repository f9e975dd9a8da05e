package dev.millrace.broker.internal.jobs;

import static java.util.Objects.requireNonNull;

import dev.millrace.broker.internal.bytes.Heap;
import dev.millrace.broker.internal.collection.DeadlineEntry;
import dev.millrace.broker.internal.collection.RankedTree;
import dev.millrace.broker.internal.effect.EffectReader;
import dev.millrace.broker.internal.effect.EffectWriter;
import dev.millrace.broker.internal.effect.Fields;
import java.util.Arrays;
import java.util.Comparator;
import org.jspecify.annotations.Nullable;

/**
 * What a queue remembers of one producer: which of its serials have run, and what came of each.
 *
 * <p>The highest serial would not be enough, since a lower one may be late, lost or refused, and
 * must then still run. So this keeps ranges of serials. It stays small because each add says which
 * is the oldest serial that the producer still awaits, and the ranges below that are dropped.
 */
final class ProducerState extends DeadlineEntry {
  private static final int OBJECT_BYTES = Heap.objectBytes(72);
  private static final Comparator<Range> NO_TIES = (unusedFirst, unusedSecond) -> 0;

  /**
   * Consecutive serials with the same outcome.
   *
   * @param rivalId of the job that had the deduplication key, if that is why nothing was added
   */
  @SuppressWarnings("ArrayRecordComponent") // Ranges are never compared.
  record Range(long first, long last, AddStatus status, byte @Nullable [] rivalId) {
    private static final int OBJECT_BYTES = Heap.objectBytes(40);

    boolean isContinuedBy(Range next) {
      return last + 1 == next.first
          && status == next.status
          && Arrays.equals(rivalId, next.rivalId);
    }

    Range through(Range next) {
      return new Range(first, next.last, status, rivalId);
    }

    long heapBytes() {
      return OBJECT_BYTES + Fields.heapBytes(rivalId);
    }

    void write(EffectWriter out) {
      out.putLong(first).putLong(last).putLong(Fields.code(status));
      Fields.putOptional(out, rivalId);
    }

    static Range read(EffectReader in) {
      return new Range(
          in.getLong(),
          in.getLong(),
          Fields.getEnum(in, AddStatus.values()),
          Fields.getOptional(in));
    }
  }

  final long oldestAwaited;

  /** By first serial. They do not overlap. */
  private final RankedTree<Range> ranges;

  private long rangeBytes;

  private ProducerState(
      byte[] producer, long untilMillis, long oldestAwaited, RankedTree<Range> ranges) {
    super(producer, untilMillis);
    this.oldestAwaited = oldestAwaited;
    this.ranges = ranges;
  }

  /** The content of one effect: a range of serials that have now run. */
  @SuppressWarnings("ArrayRecordComponent") // Updates are never compared.
  record Update(byte[] producer, long untilMillis, long oldestAwaited, Range range) {
    void write(EffectWriter out) {
      range.write(out.putBytes(producer).putLong(untilMillis).putLong(oldestAwaited));
    }

    static Update read(EffectReader in) {
      return new Update(in.getBytes(), in.getLong(), in.getLong(), Range.read(in));
    }

    /** Returns the new state. The old one stays as it is, because snapshots may share it. */
    ProducerState applyTo(@Nullable ProducerState old) {
      ProducerState state;
      if (old == null) {
        state = new ProducerState(producer, untilMillis, oldestAwaited, new RankedTree<>(NO_TIES));
      } else {
        long oldest = Math.max(oldestAwaited, old.oldestAwaited);
        state = new ProducerState(old.key(), untilMillis, oldest, old.ranges.fork());
        state.rangeBytes = old.rangeBytes;
      }
      state.insert(range);
      return state;
    }
  }

  /** The range that has this serial, or null if the serial has not run. */
  @Nullable Range find(long serial) {
    if (serial > requireNonNull(ranges.last()).last) {
      return null;
    }
    int rank = ranges.countBelow(serial + 1) - 1;
    Range range = rank < 0 ? null : ranges.get(rank);
    return range != null && serial <= range.last ? range : null;
  }

  @Override
  public long heapBytes() {
    return OBJECT_BYTES + Fields.heapBytes(key()) + ranges.heapBytes() + rangeBytes;
  }

  @Override
  public void write(EffectWriter out) {
    out.putBytes(key()).putLong(dueAtMillis).putLong(oldestAwaited).putLong(ranges.size());
    for (int rank = 0; rank < ranges.size(); rank++) {
      ranges.get(rank).write(out);
    }
  }

  /** Throws an {@link IllegalArgumentException} unless there are ranges, and they are in order. */
  static ProducerState read(EffectReader in) {
    ProducerState state =
        new ProducerState(in.getBytes(), in.getLong(), in.getLong(), new RankedTree<>(NO_TIES));
    long lastSerial = 0;
    int left = in.getInt();
    do {
      Range range = Range.read(in);
      if (range.first <= lastSerial || range.last < range.first || left < 1) {
        throw new IllegalArgumentException("it has an impossible producer");
      }
      lastSerial = range.last;
      state.insert(range);
    } while (--left > 0);
    return state;
  }

  private void insert(Range added) {
    Range range = added;
    int rank = ranges.countBelow(range.first);
    if (rank < ranges.size() && range.isContinuedBy(ranges.get(rank))) {
      range = range.through(removeAt(rank));
    }
    if (rank > 0 && ranges.get(rank - 1).isContinuedBy(range)) {
      range = removeAt(rank - 1).through(range);
    }
    ranges.add(range.first, range);
    rangeBytes += range.heapBytes();
    while (ranges.size() > 1 && requireNonNull(ranges.first()).last < oldestAwaited) {
      removeAt(0);
    }
  }

  private Range removeAt(int rank) {
    Range range = ranges.removeAt(rank);
    rangeBytes -= range.heapBytes();
    return range;
  }
}
