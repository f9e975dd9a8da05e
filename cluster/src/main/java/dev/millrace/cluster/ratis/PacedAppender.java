package dev.millrace.cluster.ratis;

import dev.millrace.cluster.rpc.NodeClient;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import org.apache.ratis.conf.Parameters;
import org.apache.ratis.grpc.GrpcFactory;
import org.apache.ratis.grpc.server.GrpcLogAppender;
import org.apache.ratis.proto.RaftProtos.AppendEntriesRequestProto;
import org.apache.ratis.rpc.RpcFactory;
import org.apache.ratis.rpc.RpcType;
import org.apache.ratis.server.RaftServer;
import org.apache.ratis.server.leader.FollowerInfo;
import org.apache.ratis.server.leader.LeaderState;
import org.apache.ratis.server.leader.LogAppender;
import org.apache.ratis.server.raftlog.RaftLogIOException;
import org.apache.ratis.statemachine.SnapshotInfo;
import org.apache.ratis.util.AwaitForSignal;
import org.jspecify.annotations.Nullable;

/**
 * Sends entries to one follower. It sends what Ratis's own sender does, but at other times.
 *
 * <p>Ratis floods a busy follower with heartbeats, and can miss the signal that a new entry has
 * come. This class can go when it does neither, and {@link SnapshotSender} has gone.
 */
final class PacedAppender extends GrpcLogAppender {
  private final AwaitForSignal signal = new KeptSignal();

  /** Null if Ratis sends this group's snapshots, as it does the catalog's small ones. */
  private final @Nullable SnapshotSender snapshots;

  /** Whether the follower needs a snapshot that it has yet to get. */
  private volatile boolean lacksSnapshot;

  private PacedAppender(
      RaftServer.Division server, LeaderState leader, FollowerInfo follower, NodeClient calls) {
    super(server, leader, follower);
    snapshots =
        server.getStateMachine() instanceof OutgoingSnapshot.Source source
            ? new SnapshotSender(this, source, calls)
            : null;
  }

  /** Ratis asks before each request. A snapshot that is due is sent here, and Ratis sees none. */
  @Override
  public @Nullable SnapshotInfo shouldInstallSnapshot() {
    if (snapshots == null) {
      return super.shouldInstallSnapshot();
    }
    // The log may have moved on during a transfer, so that another must follow.
    lacksSnapshot =
        super.shouldInstallSnapshot() != null
            && (!snapshots.trySend() || super.shouldInstallSnapshot() != null);
    return null;
  }

  @Override
  public long getWaitTimeMs() {
    return lacksSnapshot ? getHeartbeatWaitTimeMs() : super.getWaitTimeMs();
  }

  /**
   * Leaves out a heartbeat that is not yet due. While a follower has as many requests under way as
   * are allowed, Ratis adds a heartbeat for each new entry and each reply. Their replies cause
   * more, so a follower that is behind would stay behind.
   */
  @Override
  public @Nullable AppendEntriesRequestProto newAppendEntriesRequest(long callId, boolean heartbeat)
      throws RaftLogIOException {
    boolean mustWait = lacksSnapshot || (heartbeat && hasPendingDataRequests());
    return mustWait && getHeartbeatWaitTimeMs() > 0
        ? null
        : super.newAppendEntriesRequest(callId, heartbeat || lacksSnapshot);
  }

  @Override
  public AwaitForSignal getEventAwaitForSignal() {
    return signal;
  }

  /**
   * A signal that is kept until somebody waits. Ratis's own is lost if it comes just before the
   * wait.
   */
  private static final class KeptSignal extends AwaitForSignal {
    private final Semaphore signals = new Semaphore(0);

    KeptSignal() {
      super("appender");
    }

    @Override
    public void await() throws InterruptedException {
      signals.acquire();
      signals.drainPermits();
    }

    @Override
    public boolean await(long time, TimeUnit unit) throws InterruptedException {
      boolean signalled = signals.tryAcquire(time, unit);
      signals.drainPermits();
      return signalled;
    }

    @Override
    public void signal() {
      signals.release();
    }
  }

  /** The gRPC transport with this appender. Ratis instantiates it by its class's name. */
  static final class Transport implements RpcType {
    @Override
    public String name() {
      return Transport.class.getName();
    }

    @Override
    public RpcFactory newFactory(Parameters parameters) {
      return new GrpcFactory(parameters) {
        @Override
        public LogAppender newLogAppender(
            RaftServer.Division server, LeaderState leader, FollowerInfo follower) {
          return new PacedAppender(
              server,
              leader,
              follower,
              parameters.getNonNull(RatisSettings.DATA_CALLS, NodeClient.class));
        }
      };
    }
  }
}
