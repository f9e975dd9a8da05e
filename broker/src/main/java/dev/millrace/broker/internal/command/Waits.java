package dev.millrace.broker.internal.command;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.millrace.broker.internal.keyspace.KeyListener;
import dev.millrace.broker.internal.keyspace.SignalListener;
import dev.millrace.broker.internal.timer.TimerQueue;
import dev.millrace.broker.internal.types.Value;
import java.util.ArrayDeque;
import java.util.HashSet;
import java.util.List;
import java.util.Queue;
import java.util.Set;
import java.util.function.Predicate;

/**
 * The blocked commands. A change only marks the lines that it concerns; their waiters run again
 * after the whole command, transaction or script that made it, so they never see it half done.
 */
final class Waits implements KeyListener, SignalListener {
  private static final long PAUSED_RETRY_MILLIS = 10;

  private final Engine engine;
  private final KeyIndex<KeyWaiters> keys;
  private final Queue<WaitLine> ready = new ArrayDeque<>();
  private final TimerQueue<Alarm> timeouts = new TimerQueue<>();

  /** Kept only by a replica. */
  private final Set<Session> blocked = new HashSet<>();

  /** Those that wait for a signal. While there is none, signals cost no lookup. */
  private int selectiveSpots;

  private long lookCount;

  Waits(Engine engine) {
    this.engine = engine;
    this.keys = new KeyIndex<>(engine.random());
  }

  void block(Call call, Blocking blocking, List<byte[]> names, long timeoutMillis) {
    Session session = call.session();
    if (session.wait != null) {
      // It keeps its place in every line, and its first deadline.
      session.wait.blockedAgain = true;
      session.wait.quietUntil = Wait.NO_SIGNAL;
      timeouts.schedule(session.wait, session.wait.deadlineNanos);
      return;
    }
    long deadlineNanos =
        timeoutMillis == Call.FOREVER ? TimerQueue.NEVER : nanosAfter(timeoutMillis);
    Wait wait = new Wait(call, blocking, deadlineNanos);
    for (int i = 0; i < names.size(); i++) {
      waitersAt(session.databaseIndex(), names.get(i))
          .lineFor(WaitLine.Concern.of(blocking, i))
          .join(wait);
    }
    selectiveSpots += countSelectiveSpots(wait);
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
    selectiveSpots -= countSelectiveSpots(wait);
    for (WaitLine.Spot spot : wait.spots) {
      WaitLine line = spot.leave();
      if (line.first() == null) {
        line.home.close(line);
        if (line.home.isEmpty()) {
          keys.remove(line.home.database, line.home);
        }
      }
    }
  }

  long countKeys(Predicate<Blocking.Mode> modes) {
    return engine.sessions().listed().stream()
        .map(session -> session.wait)
        .filter(wait -> wait != null && modes.test(wait.blocking.mode()))
        .flatMap(wait -> wait.spots.stream())
        .map(spot -> spot.line().home)
        .distinct()
        .count();
  }

  /** Those of blocked commands, in-process ones too, but not of suspended ones. */
  List<Session> waitingSessions() {
    return List.copyOf(blocked);
  }

  /** How often a change has made it look whether a waiter can be served. */
  long lookCount() {
    return lookCount;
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
      serve(line);
      // Looking at a key may have expired it into a queue.
      engine.keyspace().settle();
    }
  }

  @Override
  public void keyChanged(int database, byte[] key) {
    KeyWaiters waiters = keys.get(database, key);
    if (waiters != null) {
      waiters.forEachLine(this::wake);
    }
  }

  @Override
  public void valueChanged(int database, byte[] key) {
    KeyWaiters waiters = keys.get(database, key);
    if (waiters != null) {
      waiters.forAnyChange(this::wake);
    }
  }

  @Override
  public void bookkeepingChanged(int database, byte[] key) {
    valueChanged(database, key);
  }

  @Override
  public void keysChanged(int database, Predicate<byte[]> affected) {
    keys.forEach(database, affected, waiters -> waiters.forEachLine(this::wake));
  }

  @Override
  public void created(int database, byte[] key) {
    if (selectiveSpots > 0) {
      keyChanged(database, key);
    }
  }

  @Override
  public void signalled(int database, byte[] key, Object topic, long position) {
    KeyWaiters waiters = selectiveSpots == 0 ? null : keys.get(database, key);
    if (waiters != null) {
      for (WaitLine line : waiters.onTopic(topic)) {
        markReady(line, Math.max(0, position - 1));
      }
    }
  }

  @Override
  public void reached(int database, byte[] key, Comparable<?> level) {
    KeyWaiters waiters = selectiveSpots == 0 ? null : keys.get(database, key);
    if (waiters != null) {
      waiters.forLevelsBelow(level, this::wake);
    }
  }

  private void serve(WaitLine line) {
    long quietUntil = line.quietUntil;
    line.quietUntil = Wait.NO_SIGNAL;
    line.ready = false;
    WaitLine.Concern concern = line.concern;
    boolean ranAny = false;
    for (WaitLine.Spot spot = line.first(); spot != null; spot = spot.next) {
      Wait wait = spot.wait;
      if (!wait.call.isWaiting()) {
        // Serving the one before it ended its connection.
        continue;
      }
      if (!mayServe(line)) {
        break;
      }
      ranAny = true;
      wait.quietUntil = Math.min(wait.quietUntil, quietUntil);
      // Once one competitor finds nothing, the rest would too.
      if (!retry(wait) && concern.mode() == Blocking.Mode.COMPETING) {
        break;
      }
    }
    if (ranAny) {
      engine.slice().check();
    }
  }

  private boolean mayServe(WaitLine line) {
    WaitLine.Concern concern = line.concern;
    lookCount++;
    try {
      Value value = engine.keyspace().database(line.home.database).lookup(line.home.key());
      return (value != null && value.type().code() == concern.typeCode())
          ? concern.mayServe().test(value)
          : concern.mode() == Blocking.Mode.OBSERVING_LOSS;
    } catch (RuntimeException | Error failure) {
      engine.recover("a look for a blocked command", failure);
      // If the command meets the same fault, its client is told.
      return true;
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

  private void wake(WaitLine line) {
    markReady(line, 0);
  }

  private void markReady(WaitLine line, long quietUntil) {
    line.quietUntil = Math.min(line.quietUntil, quietUntil);
    if (!line.ready) {
      line.ready = true;
      ready.add(line);
    }
  }

  private static int countSelectiveSpots(Wait wait) {
    int count = 0;
    for (WaitLine.Spot spot : wait.spots) {
      count += spot.line().concern.interest().isInAnyChange() ? 0 : 1;
    }
    return count;
  }

  private KeyWaiters waitersAt(int database, byte[] key) {
    KeyWaiters waiters = keys.get(database, key);
    if (waiters == null) {
      waiters = new KeyWaiters(database, key);
      keys.add(database, waiters);
    }
    return waiters;
  }
}
