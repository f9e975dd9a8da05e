package dev.millrace.cluster.ratis;

import dev.millrace.cluster.disk.NodeDisk;
import java.util.function.Function;
import org.apache.ratis.proto.RaftProtos.InstallSnapshotRequestProto;
import org.apache.ratis.proto.grpc.RaftServerProtocolServiceGrpc;
import org.apache.ratis.protocol.RaftGroupId;
import org.apache.ratis.thirdparty.io.grpc.ForwardingServerCallListener.SimpleForwardingServerCallListener;
import org.apache.ratis.thirdparty.io.grpc.Metadata;
import org.apache.ratis.thirdparty.io.grpc.ServerCall;
import org.apache.ratis.thirdparty.io.grpc.ServerCallHandler;
import org.apache.ratis.thirdparty.io.grpc.ServerInterceptor;
import org.apache.ratis.thirdparty.io.grpc.Status;
import org.apache.ratis.util.ProtoUtils;
import org.jspecify.annotations.Nullable;

/**
 * Refuses a leader's snapshot while the member starts, or loads another. The leader then tries
 * again.
 *
 * <p>Ratis lets a snapshot turn a starting member into a follower, and the start then fails. The
 * refusal can go when Ratis itself refuses snapshots at those times. The gate also makes room on
 * the disk for a snapshot that it lets in, and that must stay.
 */
public final class SnapshotGate implements ServerInterceptor {
  private static final String INSTALL_SNAPSHOT =
      RaftServerProtocolServiceGrpc.getInstallSnapshotMethod().getFullMethodName();

  private final Function<RaftGroupId, @Nullable DurableMachine> started;
  private final NodeDisk disk;

  /** The function gives the machine of a group whose member has started. */
  public SnapshotGate(Function<RaftGroupId, @Nullable DurableMachine> started, NodeDisk disk) {
    this.disk = disk;
    this.started = started;
  }

  @Override
  public <Q, R> ServerCall.Listener<Q> interceptCall(
      ServerCall<Q, R> call, Metadata headers, ServerCallHandler<Q, R> next) {
    ServerCall.Listener<Q> ratis = next.startCall(call, headers);
    if (!call.getMethodDescriptor().getFullMethodName().equals(INSTALL_SNAPSHOT)) {
      return ratis;
    }
    return new SimpleForwardingServerCallListener<>(ratis) {
      private boolean refused;

      @Override
      public void onMessage(Q chunk) {
        if (refused) {
          return;
        }
        InstallSnapshotRequestProto request = (InstallSnapshotRequestProto) chunk;
        DurableMachine machine = started.apply(groupOf(request));
        Runnable store =
            () -> {
              disk.beforeWrite(request.getSerializedSize());
              ratis.onMessage(chunk);
            };
        if (machine == null || !machine.receive(request, store)) {
          refused = true;
          call.close(
              Status.FAILED_PRECONDITION.withDescription("the member cannot take a snapshot now"),
              new Metadata());
        }
      }

      @Override
      public void onHalfClose() {
        if (!refused) {
          super.onHalfClose();
        }
      }
    };
  }

  private static RaftGroupId groupOf(InstallSnapshotRequestProto chunk) {
    return ProtoUtils.toRaftGroupId(chunk.getServerRequest().getRaftGroupId());
  }
}
