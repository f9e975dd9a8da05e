package dev.millrace.broker.internal.types;

import dev.millrace.broker.internal.bytes.Bytes;
import dev.millrace.broker.internal.bytes.Heap;
import dev.millrace.broker.internal.collection.ByteTable;
import dev.millrace.broker.internal.collection.Keyed;
import dev.millrace.broker.internal.collection.RankedTree;
import dev.millrace.broker.internal.timer.TimerQueue;
import java.util.ArrayList;
import java.util.List;
import java.util.function.ObjLongConsumer;
import org.jspecify.annotations.Nullable;

/** The deadlines of a hash's fields, by name and in order of time. */
final class FieldDeadlines {
  private static final int OBJECT_BYTES = Heap.objectBytes(32);

  /** Among equal times the one set last comes first, which is the order that Redis shows. */
  private static final class Deadline extends Keyed {
    final long millis;
    final long serial;

    Deadline(byte[] field, long millis, long serial) {
      super(field);
      this.millis = millis;
      this.serial = serial;
    }
  }

  private final ByteTable<Deadline> byField;
  private final RankedTree<Deadline> byTime;
  private long nextSerial;
  private long entryBytes;

  FieldDeadlines(long seed) {
    byField = new ByteTable<>(seed);
    byTime = new RankedTree<>((first, second) -> Long.compare(second.serial, first.serial));
  }

  private FieldDeadlines(FieldDeadlines original) {
    byField = original.byField.fork();
    byTime = original.byTime.fork();
    nextSerial = original.nextSerial;
    entryBytes = original.entryBytes;
  }

  FieldDeadlines fork() {
    return new FieldDeadlines(this);
  }

  long heapBytes() {
    return OBJECT_BYTES + byField.heapBytes() + byTime.heapBytes() + entryBytes;
  }

  long earliestMillis() {
    return byTime.isEmpty() ? TimerQueue.NEVER : byTime.firstOrder();
  }

  long millisOf(byte[] field) {
    Deadline deadline = byField.get(field);
    return deadline == null ? TimerQueue.NEVER : deadline.millis;
  }

  int countBefore(long millis) {
    return byTime.countBelow(millis);
  }

  void set(byte[] field, long millis) {
    Deadline deadline = new Deadline(field, millis, nextSerial++);
    forget(byField.put(field, deadline));
    byTime.add(millis, deadline);
    entryBytes += heapBytesOf(deadline);
  }

  /** Says whether the field had a deadline. */
  boolean clear(byte[] field) {
    return forget(byField.remove(field));
  }

  /** The {@code count} fields that are due first. */
  List<byte[]> earliest(int count) {
    List<byte[]> fields = new ArrayList<>(count);
    byTime.visit(0, count, (millis, deadline) -> fields.add(deadline.key()));
    return fields;
  }

  /** Visits them in such an order that setting each in turn rebuilds this. */
  void forEach(ObjLongConsumer<byte[]> visitor) {
    byTime.visitReversed(
        0,
        byTime.size(),
        (millis, deadline) -> {
          visitor.accept(deadline.key(), millis);
          return true;
        });
  }

  private boolean forget(@Nullable Deadline deadline) {
    if (deadline != null) {
      byTime.remove(deadline.millis, deadline);
      entryBytes -= heapBytesOf(deadline);
    }
    return deadline != null;
  }

  private static long heapBytesOf(Deadline deadline) {
    return OBJECT_BYTES + Bytes.heapBytes(deadline.key().length);
  }
}
