package dev.millrace.broker.internal.handler.job;

import static dev.millrace.broker.internal.command.Flag.BLOCKING;
import static dev.millrace.broker.internal.command.Flag.READONLY;

import dev.millrace.broker.internal.bytes.Longs;
import dev.millrace.broker.internal.command.Blocking;
import dev.millrace.broker.internal.command.Call;
import dev.millrace.broker.internal.command.CommandTable;
import dev.millrace.broker.internal.command.Interest;
import dev.millrace.broker.internal.command.KeyUse;
import dev.millrace.broker.internal.jobs.EventLog;
import dev.millrace.broker.internal.jobs.EventType;
import dev.millrace.broker.internal.jobs.JobQueue;
import dev.millrace.broker.internal.jobs.Jobs;
import dev.millrace.broker.internal.jobs.QueueVariable;
import dev.millrace.broker.internal.reply.ReplySink;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;

/** {@code QUEUE.EVENTS}. */
final class EventsCommand {
  private static final int CURSOR = 2;

  private final Jobs jobs;

  EventsCommand(Jobs jobs) {
    this.jobs = jobs;
  }

  void declare(CommandTable.Family family) {
    family
        .add("QUEUE.EVENTS", -3, this::events)
        .syntax("queue:key cursor [COUNT count:int] [BLOCK block-ms:int] [ONLY types]")
        .summary("Reads a queue's event log from a cursor, or waits for an event.")
        .flags(READONLY, BLOCKING)
        .key(KeyUse.READ);
  }

  private void events(Call call) {
    Args args = new Args(call, CURSOR);
    boolean onlyNew = args.skip("$");
    long cursor = onlyNew ? 0 : args.number("the cursor", 0, Long.MAX_VALUE);
    int count = Page.DEFAULT_COUNT;
    Long blockMillis = null;
    Set<EventType> types = EnumSet.allOf(EventType.class);
    while (args.hasMore()) {
      if (args.skip("COUNT")) {
        count = Math.min(args.integer("COUNT", 1, Integer.MAX_VALUE), Page.MAX_COUNT);
      } else if (args.skip("BLOCK")) {
        blockMillis = args.millis("BLOCK", 0);
      } else {
        args.expect("ONLY");
        types = args.choices("event type", EventType.class);
      }
    }
    JobQueue queue = jobs.read(call.db(), call.arg(1));
    long after = onlyNew ? queue.lastCursor() : skipUnwanted(call, cursor);
    Batch batch = new Batch(queue, after, count, types);
    if (blockMillis == null || batch.missed > 0 || !batch.events.isEmpty()) {
      batch.writeTo(call.reply());
      return;
    }
    // The cursor argument is replaced, so that each retry and the reply at a timeout start after
    // the events that have been skipped.
    byte[][] retry = call.args();
    retry[CURSOR] = Longs.format(batch.cursor);
    Blocking blocking =
        new Blocking(
            JobQueue.TYPE,
            Blocking.Mode.OBSERVING_LOSS,
            reply -> begin(reply, skipUnwanted(call, Longs.parse(retry[CURSOR])), 0, 0));
    Interest interest = Interest.inAnyOf(types);
    call.block(blocking.onlyFor(key -> interest), call.args(1, 2), blockMillis);
  }

  /**
   * A blocked reader is not woken by events that it does not want. This moves its cursor past them,
   * so that they do not count as missed.
   */
  private static long skipUnwanted(Call call, long cursor) {
    return call.db().lookupRaw(call.arg(1)) instanceof JobQueue queue
        ? Math.max(cursor, Math.min(call.quietUntil(), queue.lastCursor()))
        : cursor;
  }

  private static void begin(ReplySink reply, long cursor, long missed, int events) {
    reply.array(3);
    reply.integer(cursor);
    reply.integer(missed);
    reply.array(events);
  }

  private record Numbered(long id, EventLog.Entry event) {}

  /** The events that one call gives. */
  private static final class Batch {
    final List<Numbered> events = new ArrayList<>();
    final long missed;
    long cursor;

    Batch(JobQueue queue, long after, int count, Set<EventType> types) {
      EventLog log = queue.events();
      long offset = queue.get(QueueVariable.EVENT_OFFSET);
      // A cursor outside this queue's range came from an earlier queue of the same name, so reading
      // starts at the first event.
      long id = after < offset || after > queue.lastCursor() ? 0 : after - offset;
      missed = Math.max(0, log.trimmedId() - id);
      id += missed;
      while (id < log.lastId() && events.size() < count) {
        if (types.contains(log.typeOf(++id))) {
          events.add(new Numbered(offset + id, log.get(id)));
        }
      }
      cursor = offset + id;
    }

    void writeTo(ReplySink reply) {
      begin(reply, cursor, missed, events.size());
      for (Numbered numbered : events) {
        reply.array(5);
        reply.integer(numbered.id);
        reply.integer(numbered.event.atMillis());
        reply.bulk(numbered.event.type().label());
        reply.bulk(numbered.event.jobId());
        reply.bulkOrNull(numbered.event.detail());
      }
    }
  }
}
