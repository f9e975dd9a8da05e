package dev.millrace.server.junit;

import dev.millrace.broker.internal.engine.Engine;
import dev.millrace.broker.internal.session.LeaseListener;
import dev.millrace.broker.internal.session.Session;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.Future;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Stream;

/**
 * Keeps a <i>leap</i>, in which a test moves the clock forward, from taking jobs away from
 * connected workers, which have no time to renew their leases during it. A job's worker is each
 * connection that took it or renewed its lease. Guarded by the engine.
 */
final class WorkerLeases implements LeaseListener {
  private static final int MIN_PRUNE_SIZE = 1024;
  private static final long POLL_NANOS = 100_000;

  private record Held(Lease lease, Set<Long> sessionIds) {}

  private final Engine engine;
  private final Map<Long, Held> byToken = new HashMap<>();
  private int pruneSize = MIN_PRUNE_SIZE;

  /** Where the leap under way will end, or 0 if there is none. */
  private long leapEndMillis;

  WorkerLeases(Engine engine) {
    this.engine = engine;
  }

  @Override
  public void leased(Session holder, Lease lease) {
    if (!isConnected(holder.id())) {
      return;
    }
    if (byToken.size() >= pruneSize) {
      prune();
    }
    byToken
        .computeIfAbsent(lease.token(), token -> new Held(lease, new HashSet<>()))
        .sessionIds()
        .add(holder.id());
    // A worker that was waiting gets the jobs that fall due on the way.
    if (leapEndMillis != 0) {
      lease.excuse(Math.max(0, leapEndMillis - engine.clock().wallMillis()));
    }
  }

  /** Makes a worker that has just closed its socket count as gone. The engine is not held. */
  void noticeHangUps() {
    for (Future<?> caughtUp : engine.call(this::beginCatchingUp)) {
      // During an endless script the connection's loop may never catch up, so the wait ends then.
      while (!caughtUp.isDone()
          && engine.call(() -> engine.busyError() == null && !engine.isClosed())) {
        LockSupport.parkNanos(POLL_NANOS);
      }
    }
  }

  /** The deliveries that connected workers have yet to end. */
  Stream<Lease> held() {
    prune();
    return byToken.values().stream().map(Held::lease);
  }

  /** Runs a leap of this length, which counts against no job of a connected worker. */
  void spareDuring(long millis, Runnable leap) {
    // A script that is yielding must find the keys as it left them.
    if (engine.busyError() == null) {
      prune();
      byToken.values().forEach(held -> held.lease().excuse(millis));
      engine.keyspace().settle();
    }
    leapEndMillis = engine.clock().wallMillis() + millis;
    try {
      leap.run();
    } finally {
      leapEndMillis = 0;
    }
  }

  private List<Future<?>> beginCatchingUp() {
    prune();
    Set<Long> holders = new HashSet<>();
    byToken.values().forEach(held -> holders.addAll(held.sessionIds()));
    return engine.sessions().listed().stream()
        .filter(session -> holders.contains(session.id()))
        .<Future<?>>map(session -> session.client().catchUp())
        .toList();
  }

  private void prune() {
    byToken
        .values()
        .removeIf(
            held ->
                held.sessionIds().stream().noneMatch(this::isConnected) || !held.lease().isHeld());
    pruneSize = Math.max(MIN_PRUNE_SIZE, 2 * byToken.size());
  }

  private boolean isConnected(long sessionId) {
    return engine.sessions().find(sessionId) != null;
  }
}
