package dev.millrace.cluster.replication;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import dev.millrace.broker.internal.thread.Vitals;
import dev.millrace.cluster.raft.RaftMember;
import dev.millrace.cluster.thread.RaftThreads;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A replica's thread for changes of its role. It begins and ends epochs, hands the lead to the
 * preferred node, and starts snapshots when they are due.
 */
final class RoleManager {
  private static final Logger LOG = LoggerFactory.getLogger(RoleManager.class);
  private static final long PERIOD_MILLIS = 100;
  private static final long DRAIN_MILLIS = 500;
  private static final Duration TRANSFER_TIMEOUT = Duration.ofSeconds(1);

  /** A preferred leader must have kept up for this long, so that one that flaps is not chosen. */
  private static final long STEADY_NANOS = SECONDS.toNanos(1);

  /** A failed hand-over stops writes for a moment, so the pause after one doubles up to this. */
  private static final long MAX_RETRY_NANOS = SECONDS.toNanos(64);

  /** What a journal's owner sets to steer the manager. It may do so before the manager exists. */
  static final class Controls {
    final Semaphore wakeUps = new Semaphore(0);
    final List<Runnable> listeners = new CopyOnWriteArrayList<>();
    volatile @Nullable String preferredLeader;
    final AtomicBoolean cannotSendSnapshot = new AtomicBoolean();
  }

  private record Role(boolean leads, @Nullable String leaderId, long term, boolean alive) {}

  private final String group;
  private final RaftMember member;
  private final ReplicaState replica;
  private final ReplicaSnapshotter snapshots;
  private final Controls controls;
  private final Runnable eachStep;
  private final Thread thread = RaftThreads.daemon("roles", this::run);
  private volatile boolean closed;
  private Role role = new Role(false, null, -1, true);
  private long epochs;
  private long handOverNanos = System.nanoTime();
  private long retryNanos = STEADY_NANOS;
  private long earlierCommitIndex;

  RoleManager(
      String group,
      RaftMember member,
      ReplicaState replica,
      ReplicaSnapshotter snapshots,
      Controls controls,
      Runnable eachStep) {
    this.eachStep = eachStep;
    this.group = group;
    this.member = member;
    this.replica = replica;
    this.snapshots = snapshots;
    this.controls = controls;
  }

  void start(Vitals vitals) {
    vitals.start(thread);
  }

  /** Commits what it can, and lets a follower take over without waiting for its timeout. */
  void close() {
    closed = true;
    controls.wakeUps.release();
    RaftThreads.join(thread);
    if (replica.leading() != null) {
      retireFor(new FollowerProgress(member).bestFollower());
    }
    endEpoch();
  }

  private void run() {
    while (!closed) {
      try {
        step();
        if (controls.wakeUps.tryAcquire(PERIOD_MILLIS, MILLISECONDS)) {
          controls.wakeUps.drainPermits();
        }
      } catch (InterruptedException ignored) {
        // Only closing ends this thread.
      } catch (RuntimeException | Error e) {
        LOG.error("This replica of {} stops", group, e);
        endEpoch();
        member.division().close();
        announce();
        return;
      }
    }
  }

  private void step() {
    LeaderEpoch epoch = replica.epoch();
    if (epoch != null && !member.isReadyLeader()) {
      epoch.end();
    }
    boolean vacant = epoch == null || epoch.hasEnded();
    replica.settle();
    if (vacant && member.isReadyLeader() && !replica.isTainted()) {
      endEpoch();
      replica.begin(new LeaderEpoch(++epochs, member, controls.wakeUps::release));
    }
    announce();
    eachStep.run();
    handOverIfDamaged();
    handOverIfDue();
    if (member.isAlive()) {
      snapshots.startIfDue();
    }
  }

  private void endEpoch() {
    LeaderEpoch epoch = replica.epoch();
    if (epoch != null) {
      epoch.end();
      epoch.join();
    }
  }

  private void announce() {
    Role now =
        new Role(replica.leading() != null, member.leaderId(), member.term(), member.isAlive());
    if (now.equals(role)) {
      return;
    }
    if (now.leads != role.leads) {
      LOG.info("{} {} in term {}", now.leads ? "Leading" : "No longer leading", group, now.term);
    }
    role = now;
    for (Runnable listener : controls.listeners) {
      try {
        listener.run();
      } catch (RuntimeException e) {
        LOG.error("A listener to the role in {} failed", group, e);
      }
    }
  }

  /**
   * Hands the lead to the preferred node once that has kept up for a while. Ratis's priorities
   * would do this too, but they make every election wait for a preferred node that is down.
   */
  private void handOverIfDue() {
    String preferred = controls.preferredLeader;
    long nowNanos = System.nanoTime();
    long passedIndex = earlierCommitIndex;
    earlierCommitIndex = member.division().getRaftLog().getLastCommittedIndex();
    if (preferred == null
        || replica.leading() == null
        // The next leader would have to begin the transfer again.
        || snapshots.isSending()
        || !new FollowerProgress(member).keepsUp(preferred, passedIndex)) {
      handOverNanos = Math.max(handOverNanos - nowNanos, STEADY_NANOS) + nowNanos;
    } else if (nowNanos - handOverNanos > 0) {
      replica.retire(DRAIN_MILLIS);
      announce();
      boolean handedOver = replica.leading() == null && transferTo(preferred);
      retryNanos = handedOver ? STEADY_NANOS : Math.min(2 * retryNanos, MAX_RETRY_NANOS);
      handOverNanos = System.nanoTime() + retryNanos;
      controls.wakeUps.release();
    }
  }

  /** Lets a sound replica send the snapshot that this one cannot. */
  private void handOverIfDamaged() {
    if (controls.cannotSendSnapshot.getAndSet(false) && replica.leading() != null) {
      FollowerProgress progress = new FollowerProgress(member);
      String successor = progress.bestFollower();
      if (successor != null && progress.keepsUp(successor, earlierCommitIndex)) {
        retireFor(successor);
      }
    }
  }

  private void retireFor(@Nullable String successor) {
    replica.retire(DRAIN_MILLIS);
    if (successor != null && replica.leading() == null) {
      transferTo(successor);
    }
  }

  private boolean transferTo(String nodeId) {
    try {
      member.transferLeadership(nodeId, TRANSFER_TIMEOUT);
      return true;
    } catch (IOException e) {
      LOG.info("Could not hand {} over to {}: {}", group, nodeId, e.getMessage());
      return false;
    }
  }
}
