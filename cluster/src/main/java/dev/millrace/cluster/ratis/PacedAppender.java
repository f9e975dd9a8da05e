package dev.millrace.cluster.ratis;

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
import org.apache.ratis.util.AwaitForSignal;
import org.jspecify.annotations.Nullable;

/**
 * Sends entries to one follower. It sends what Ratis's own sender does, but at other times.
 *
 * <p>Ratis floods a busy follower with heartbeats, and can miss the signal that a new entry has
 * come. This class can go when it does neither.
 */
final class PacedAppender extends GrpcLogAppender {
  private final AwaitForSignal signal = new KeptSignal();

  private PacedAppender(RaftServer.Division server, LeaderState leader, FollowerInfo follower) {
    super(server, leader, follower);
  }

  /**
   * Leaves out a heartbeat that is not yet due. While a follower has as many requests under way as
   * are allowed, Ratis adds a heartbeat for each new entry and each reply. Their replies cause
   * more, so a follower that is behind would stay behind.
   */
  @Override
  public @Nullable AppendEntriesRequestProto newAppendEntriesRequest(long callId, boolean heartbeat)
      throws RaftLogIOException {
    return heartbeat && hasPendingDataRequests() && getHeartbeatWaitTimeMs() > 0
        ? null
        : super.newAppendEntriesRequest(callId, heartbeat);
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
          return new PacedAppender(server, leader, follower);
        }
      };
    }
  }
}
