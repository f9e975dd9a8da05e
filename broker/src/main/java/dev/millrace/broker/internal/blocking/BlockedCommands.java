package dev.millrace.broker.internal.blocking;

import static java.util.Objects.requireNonNull;

import dev.millrace.broker.internal.command.Blocker;
import dev.millrace.broker.internal.command.Blocking;
import dev.millrace.broker.internal.command.Call;
import dev.millrace.broker.internal.keyspace.KeyIndex;
import dev.millrace.broker.internal.keyspace.KeyListener;
import dev.millrace.broker.internal.keyspace.Keyspace;
import dev.millrace.broker.internal.keyspace.SignalListener;
import dev.millrace.broker.internal.session.Attachment;
import dev.millrace.broker.internal.session.Session;
import dev.millrace.broker.internal.session.Sessions;
import dev.millrace.broker.internal.stats.CommandStats;
import dev.millrace.broker.internal.step.EngineStatus;
import dev.millrace.broker.internal.step.Failures;
import dev.millrace.broker.internal.step.TimeSlice;
import dev.millrace.broker.internal.timer.Alarms;
import dev.millrace.broker.internal.timer.TimerQueue;
import dev.millrace.broker.internal.types.Value;
import java.util.ArrayDeque;
import java.util.HashSet;
import java.util.List;
import java.util.Queue;
import java.util.Set;
import java.util.function.Predicate;
import java.util.random.RandomGenerator;
import org.jspecify.annotations.Nullable;

/**
 * The blocked commands. A change only marks the {@link WaitQueue}s that it concerns; their waiters
 * run again after the whole command, transaction or script that made it, so they never see it half
 * done.
 */
public final class BlockedCommands implements Blocker, KeyListener, SignalListener {
  private static final long PAUSED_RETRY_MILLIS = 10;

  private final Keyspace keyspace;
  private final Sessions sessions;
  private final Alarms alarms;
  private final EngineStatus status;
  private final Failures failures;
  private final TimeSlice slice;
  private final CommandStats stats;
  private final Resumer resumer;
  private final KeyIndex<KeyWaiters> keys;
  private final Queue<WaitQueue> ready = new ArrayDeque<>();

  /** Only a replica keeps these, to disconnect them when it ceases to lead. */
  private final Set<Session> blocked = new HashSet<>();

  /**
   * How many nodes of the queues wait for a signal. While there is none, signals cost no lookup.
   */
  private int selectiveNodes;

  private long checkCount;

  public BlockedCommands(
      Keyspace keyspace,
      Sessions sessions,
      Alarms alarms,
      EngineStatus status,
      Failures failures,
      TimeSlice slice,
      CommandStats stats,
      Resumer resumer,
      RandomGenerator seeds) {
    this.keyspace = keyspace;
    this.sessions = sessions;
    this.alarms = alarms;
    this.status = status;
    this.failures = failures;
    this.slice = slice;
    this.stats = stats;
    this.resumer = resumer;
    keys = new KeyIndex<>(seeds);
  }

  @Override
  public void block(Call call, Blocking blocking, List<byte[]> names, long timeoutMillis) {
    Session session = call.session();
    BlockedCall earlier = BlockedCall.of(session);
    if (earlier != null) {
      // It keeps its place in every queue, and its first deadline.
      earlier.blockedAgain = true;
      earlier.quietUntil = BlockedCall.NO_SIGNAL;
      alarms.schedule(earlier, earlier.deadlineNanos);
      return;
    }
    long deadlineNanos =
        timeoutMillis == Call.FOREVER ? TimerQueue.NEVER : alarms.nanosAfter(timeoutMillis);
    BlockedCall wait = new BlockedCall(this, call, blocking, deadlineNanos);
    for (int i = 0; i < names.size(); i++) {
      waitersAt(session.databaseIndex(), names.get(i))
          .queueFor(WaitQueue.Condition.of(blocking, i))
          .join(wait);
    }
    selectiveNodes += countSelectiveNodes(wait);
    alarms.schedule(wait, deadlineNanos);
    session.attach(Attachment.Kind.BLOCKED_CALL, wait);
    if (status.isReplica() && !blocking.equals(Blocking.SUSPENDED)) {
      blocked.add(session);
    }
  }

  @Override
  public void retryAfter(Call call, long delayMillis) {
    BlockedCall wait = BlockedCall.of(call.session());
    if (wait != null) {
      alarms.schedule(wait, Math.min(wait.deadlineNanos, alarms.nanosAfter(delayMillis)));
    }
  }

  @Override
  public boolean isWaiting(Call call) {
    BlockedCall wait = BlockedCall.of(call.session());
    return wait != null && wait.call == call;
  }

  @Override
  public long quietUntil(Call call) {
    return requireNonNull(BlockedCall.of(call.session())).quietUntil();
  }

  /** Has a woken call that cannot run just now go on waiting, and try again after this delay. */
  public void keepWaiting(Call call, long delayMillis) {
    requireNonNull(BlockedCall.of(call.session())).blockedAgain = true;
    retryAfter(call, delayMillis);
  }

  /** Holds a call back before it runs, and dispatches it anew after this delay. */
  public Delay delay(Call call, long millis) {
    return new Delay(call, millis, alarms, resumer);
  }

  /**
   * Ends a session's blocking command with an error, or without one as if it had timed out. Returns
   * false if there is none, or if it is only suspended.
   */
  public boolean unblock(Session session, @Nullable String error) {
    BlockedCall wait = BlockedCall.of(session);
    if (wait == null || wait.blocking.equals(Blocking.SUSPENDED)) {
      return false;
    }
    if (error == null) {
      wait.call.resume(wait.blocking.timeoutReply());
    } else {
      stats.countFailure(wait.call.spec(), error);
      wait.call.resume(sink -> sink.error(error));
    }
    return true;
  }

  /** Times a command out, or retries it if it asked for that. */
  void onAlarm(BlockedCall wait, long dueNanos) {
    if (dueNanos >= wait.deadlineNanos) {
      wait.call.resume(wait.blocking.timeoutReply());
    } else if (status.isPaused()) {
      retryAfter(wait.call, PAUSED_RETRY_MILLIS);
    } else {
      alarms.schedule(wait, wait.deadlineNanos);
      if (status.writeRefusal() == null) {
        retry(wait);
      }
    }
  }

  /** Takes a call whose wait has ended out of its queues. */
  void remove(BlockedCall wait) {
    if (!blocked.isEmpty()) {
      blocked.remove(wait.call.session());
    }
    alarms.cancel(wait);
    selectiveNodes -= countSelectiveNodes(wait);
    for (WaitQueue.Node node : wait.nodes) {
      WaitQueue queue = node.leave();
      if (queue.first() == null) {
        queue.waiters.close(queue);
        if (queue.waiters.isEmpty()) {
          keys.remove(queue.waiters.database, queue.waiters);
        }
      }
    }
  }

  /** How many blocked commands have a timeout. */
  public long countTimed() {
    return sessions.listed().stream()
        .map(BlockedCall::of)
        .filter(wait -> wait != null && wait.deadlineNanos != TimerQueue.NEVER)
        .count();
  }

  /** How many keys have a command blocked on them in one of these modes. */
  public long countKeys(Predicate<Blocking.Mode> modes) {
    return sessions.listed().stream()
        .map(BlockedCall::of)
        .filter(wait -> wait != null && modes.test(wait.blocking.mode()))
        .flatMap(wait -> wait.nodes.stream())
        .map(node -> node.queue().waiters)
        .distinct()
        .count();
  }

  /**
   * On a replica, the sessions of the blocked commands, unlisted ones too. Suspended commands are
   * left out.
   */
  public List<Session> waitingSessions() {
    return List.copyOf(blocked);
  }

  /** How often a change has made it check whether a waiter can be served. */
  long checkCount() {
    return checkCount;
  }

  /** Serves the waiters of every changed key, and of the keys that serving them changes. */
  public void serveReady() {
    for (WaitQueue queue = ready.poll(); queue != null; queue = ready.poll()) {
      serve(queue);
      // Reading a key may have expired it, and an expiry route may have made a job of it.
      keyspace.settle();
    }
  }

  @Override
  public void keyChanged(int database, byte[] key) {
    KeyWaiters waiters = keys.get(database, key);
    if (waiters != null) {
      waiters.forEachQueue(this::wake);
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
    keys.forEach(database, affected, waiters -> waiters.forEachQueue(this::wake));
  }

  @Override
  public void created(int database, byte[] key) {
    if (selectiveNodes > 0) {
      keyChanged(database, key);
    }
  }

  @Override
  public void signalled(int database, byte[] key, Object topic, long position) {
    KeyWaiters waiters = selectiveNodes == 0 ? null : keys.get(database, key);
    if (waiters != null) {
      for (WaitQueue queue : waiters.onTopic(topic)) {
        markReady(queue, Math.max(0, position - 1));
      }
    }
  }

  @Override
  public void reached(int database, byte[] key, Comparable<?> level) {
    KeyWaiters waiters = selectiveNodes == 0 ? null : keys.get(database, key);
    if (waiters != null) {
      waiters.forLevelsBelow(level, this::wake);
    }
  }

  private void serve(WaitQueue queue) {
    long quietUntil = queue.quietUntil;
    queue.quietUntil = BlockedCall.NO_SIGNAL;
    queue.ready = false;
    WaitQueue.Condition condition = queue.condition;
    boolean ranAny = false;
    for (WaitQueue.Node node = queue.first(); node != null; node = node.next) {
      BlockedCall wait = node.wait;
      if (!wait.call.isWaiting()) {
        // Serving the one before it ended its connection.
        continue;
      }
      if (!mayServe(queue)) {
        break;
      }
      ranAny = true;
      wait.quietUntil = Math.min(wait.quietUntil, quietUntil);
      // Once one competitor finds nothing, the rest would too.
      if (!retry(wait) && condition.mode() == Blocking.Mode.COMPETING) {
        break;
      }
    }
    if (ranAny) {
      slice.check();
    }
  }

  private boolean mayServe(WaitQueue queue) {
    WaitQueue.Condition condition = queue.condition;
    checkCount++;
    try {
      Value value = keyspace.database(queue.waiters.database).lookup(queue.waiters.key());
      return (value != null && value.type().code() == condition.typeCode())
          ? condition.mayServe().test(value)
          : condition.mode() == Blocking.Mode.OBSERVING_LOSS;
    } catch (RuntimeException | Error failure) {
      failures.recover("the check of a blocked command's key", failure);
      // If the command meets the same fault, its client is told.
      return true;
    }
  }

  /** Runs a blocked command again, and says whether it has now replied. */
  private boolean retry(BlockedCall wait) {
    wait.blockedAgain = false;
    resumer.runAgain(wait.call);
    if (wait.blockedAgain) {
      return false;
    }
    wait.call.session().requestDelivery();
    wait.call.session().stopWaiting();
    return true;
  }

  private void wake(WaitQueue queue) {
    markReady(queue, 0);
  }

  private void markReady(WaitQueue queue, long quietUntil) {
    queue.quietUntil = Math.min(queue.quietUntil, quietUntil);
    if (!queue.ready) {
      queue.ready = true;
      ready.add(queue);
    }
  }

  private static int countSelectiveNodes(BlockedCall wait) {
    int count = 0;
    for (WaitQueue.Node node : wait.nodes) {
      count += node.queue().condition.interest().isInAnyChange() ? 0 : 1;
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
