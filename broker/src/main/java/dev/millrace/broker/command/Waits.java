package dev.millrace.broker.command;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.millrace.broker.keyspace.KeyListener;
import dev.millrace.broker.time.TimerQueue;
import dev.millrace.broker.types.Value;
import java.util.ArrayDeque;
import java.util.HashSet;
import java.util.List;
import java.util.Queue;
import java.util.Set;
import java.util.function.Predicate;

/**
 * The blocked commands. A change only marks its key; the waiters run again after the whole command,
 * transaction or script that made it, so they never see it half done.
 */
final class Waits implements KeyListener {
  private static final long PAUSED_RETRY_MILLIS = 10;

  private final Engine engine;
  private final KeyIndex<WaitLine> lines;
  private final Queue<WaitLine> ready = new ArrayDeque<>();
  private final TimerQueue<Alarm> timeouts = new TimerQueue<>();

  /** Kept only by a replica. */
  private final Set<Session> blocked = new HashSet<>();

  Waits(Engine engine) {
    this.engine = engine;
    this.lines = new KeyIndex<>(engine.random());
  }

  void block(Call call, Blocking blocking, List<byte[]> keys, long timeoutMillis) {
    Session session = call.session();
    if (session.wait != null) {
      // It keeps its place in every line, and its first deadline.
      session.wait.blockedAgain = true;
      timeouts.schedule(session.wait, session.wait.deadlineNanos);
      return;
    }
    long deadlineNanos =
        timeoutMillis == Call.FOREVER ? TimerQueue.NEVER : nanosAfter(timeoutMillis);
    Wait wait = new Wait(call, blocking, deadlineNanos);
    for (byte[] key : keys) {
      lineOf(session.databaseIndex(), key).join(wait);
    }
    timeouts.schedule(wait, deadlineNanos);
    session.wait = wait;
    if (engine.journal().replication() != null && !blocking.equals(Blocking.SUSPENDED)) {
      blocked.add(session);
    }
  }

  void retryAfter(Session session, long delayMillis) {
    Wait wait = session.wait;
    if (wait != null) {
      timeouts.schedule(wait, Math.min(wait.deadlineNanos, nanosAfter(delayMillis)));
    }
  }

  void schedule(Alarm alarm, long deadlineNanos) {
    timeouts.schedule(alarm, deadlineNanos);
  }

  /** Times a command out, or retries it if it asked for that. */
  void onAlarm(Wait wait, long dueNanos) {
    if (dueNanos >= wait.deadlineNanos) {
      wait.call.resume(wait.blocking.timeoutReply());
    } else if (engine.pause().isActive()) {
      retryAfter(wait.call.session(), PAUSED_RETRY_MILLIS);
    } else {
      timeouts.schedule(wait, wait.deadlineNanos);
      if (engine.writeRefusal() == null) {
        retry(wait);
      }
    }
  }

  void cancel(Session session) {
    Wait wait = session.wait;
    if (wait == null) {
      return;
    }
    session.wait = null;
    if (!blocked.isEmpty()) {
      blocked.remove(session);
    }
    timeouts.cancel(wait);
    engine.pause().forget(wait);
    for (WaitLine.Spot spot : wait.spots) {
      WaitLine line = spot.leave();
      if (line.first() == null) {
        lines.remove(line.database, line);
      }
    }
  }

  long countKeys(Predicate<Blocking.Mode> modes) {
    return engine.sessions().listed().stream()
        .map(session -> session.wait)
        .filter(wait -> wait != null && modes.test(wait.blocking.mode()))
        .flatMap(wait -> wait.spots.stream())
        .map(WaitLine.Spot::line)
        .distinct()
        .count();
  }

  /** Those of blocked commands, in-process ones too, but not of suspended ones. */
  List<Session> waitingSessions() {
    return List.copyOf(blocked);
  }

  long firstDeadlineNanos() {
    return timeouts.firstDeadline();
  }

  /** Rings the earliest alarm and returns true, unless it is not yet due. */
  boolean fireNextTimeout() {
    if (timeouts.size() == 0 || timeouts.firstDeadline() > engine.clock().monotonicNanos()) {
      return false;
    }
    long dueNanos = timeouts.firstDeadline();
    Alarm alarm = timeouts.first();
    timeouts.cancel(alarm);
    alarm.ring(dueNanos);
    return true;
  }

  /** Serves the waiters of every changed key, and of the keys that serving them changes. */
  void serveReady() {
    for (WaitLine line = ready.poll(); line != null; line = ready.poll()) {
      line.ready = false;
      serve(line);
      // Looking at a key may have expired it into a queue.
      engine.keyspace().settle();
    }
  }

  @Override
  public void keyChanged(int database, byte[] key) {
    WaitLine line = lines.get(database, key);
    if (line != null) {
      markReady(line);
    }
  }

  @Override
  public void bookkeepingChanged(int database, byte[] key) {
    keyChanged(database, key);
  }

  @Override
  public void keysChanged(int database, Predicate<byte[]> affected) {
    lines.forEach(database, affected, this::markReady);
  }

  private void serve(WaitLine line) {
    // Once one competitor finds nothing, the rest would too, but observers behind it still look.
    boolean exhausted = false;
    for (WaitLine.Spot spot = line.first(); spot != null; spot = spot.next) {
      Wait wait = spot.wait;
      if (exhausted && WaitLine.competes(wait)) {
        continue;
      }
      Value value = engine.keyspace().database(line.database).peek(line.key());
      boolean wakes =
          (value != null && value.type().code() == wait.blocking.type().code())
              ? wait.blocking.mayServe().test(value)
              : WaitLine.observesLoss(wait);
      boolean stillBlocked = wakes && !retry(wait);
      exhausted |= value == null || (stillBlocked && WaitLine.competes(wait));
      if (exhausted && !line.hasObservers()) {
        return;
      }
    }
  }

  /** Runs a blocked command again, and says whether it has now replied. */
  private boolean retry(Wait wait) {
    wait.blockedAgain = false;
    engine.dispatcher().runAgain(wait.call);
    if (wait.blockedAgain) {
      return false;
    }
    engine.outbox.touch(wait.call.session());
    cancel(wait.call.session());
    return true;
  }

  long nanosAfter(long millis) {
    long nanos = engine.clock().monotonicNanos() + MILLISECONDS.toNanos(millis);
    // A time that overflows is centuries away.
    return nanos > 0 ? nanos : TimerQueue.NEVER;
  }

  private void markReady(WaitLine line) {
    if (!line.ready) {
      line.ready = true;
      ready.add(line);
    }
  }

  private WaitLine lineOf(int database, byte[] key) {
    WaitLine line = lines.get(database, key);
    if (line == null) {
      line = new WaitLine(database, key);
      lines.add(database, line);
    }
    return line;
  }
}
