package dev.millrace.broker.internal.keyspace;

import dev.millrace.broker.internal.effect.EffectReader;
import dev.millrace.broker.internal.effect.EffectWriter;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * For each key, a high-water mark of the event ids of all queues that have been under it. The next
 * queue there numbers its events above the mark, so a reader's old cursor is never taken for a new
 * one.
 *
 * <p>Keys share a fixed number of marks, since a mark that is too high does no harm. Replay raises
 * them as it removes queues, so only a snapshot has to store them.
 */
final class CursorMarks {
  /** This number and the hash below are part of the stored format. */
  private static final int MARKS = 4096;

  /** The fingerprint lets the queue that set the mark come back unchanged, and keep its ids. */
  private record Mark(long cursor, long fingerprint) {}

  /** Empty until the first queue leaves. */
  private @Nullable Mark[] marks = {};

  /** The cursor that a value which has come to its key must number its events after, or 0. */
  long toPass(Entry entry) {
    Mark mark = marks.length == 0 ? null : marks[indexOf(entry)];
    return mark == null || mark.equals(markOf(entry)) ? 0 : mark.cursor;
  }

  /** Notes that a value leaves its key. */
  void raise(Entry entry) {
    if (entry.value.lastCursor() > 0) {
      raise(indexOf(entry), markOf(entry));
    }
  }

  void replay(EffectReader in) {
    raise(in.getInt(), new Mark(in.getLong(), in.getLong()));
  }

  void describe(EffectWriter out) {
    for (int index = 0; index < marks.length; index++) {
      Mark mark = marks[index];
      if (mark != null) {
        out.putLong(Operation.CURSOR_MARK).putLong(index);
        out.putLong(mark.cursor).putLong(mark.fingerprint);
      }
    }
  }

  private void raise(int index, Mark mark) {
    if (marks.length == 0) {
      marks = new Mark[MARKS];
    }
    Mark old = marks[index];
    if (old == null || mark.cursor >= old.cursor) {
      marks[index] = mark;
    }
  }

  private static Mark markOf(Entry entry) {
    return new Mark(entry.value.lastCursor(), entry.value.eventsFingerprint());
  }

  private static int indexOf(Entry entry) {
    return Math.floorMod(Arrays.hashCode(entry.key()) * 31 + entry.database.index(), MARKS);
  }
}
