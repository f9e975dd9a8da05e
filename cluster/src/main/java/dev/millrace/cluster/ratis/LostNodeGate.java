package dev.millrace.cluster.ratis;

import java.util.List;
import java.util.function.Supplier;
import org.apache.ratis.proto.RaftProtos.AppendEntriesRequestProto;
import org.apache.ratis.proto.RaftProtos.InstallSnapshotRequestProto;
import org.apache.ratis.proto.RaftProtos.RaftRpcRequestProto;
import org.apache.ratis.proto.RaftProtos.RequestVoteRequestProto;
import org.apache.ratis.proto.RaftProtos.StartLeaderElectionRequestProto;
import org.apache.ratis.thirdparty.io.grpc.ForwardingServerCallListener.SimpleForwardingServerCallListener;
import org.apache.ratis.thirdparty.io.grpc.Metadata;
import org.apache.ratis.thirdparty.io.grpc.ServerCall;
import org.apache.ratis.thirdparty.io.grpc.ServerCallHandler;
import org.apache.ratis.thirdparty.io.grpc.ServerInterceptor;
import org.apache.ratis.thirdparty.io.grpc.Status;
import org.jspecify.annotations.Nullable;

/**
 * Refuses the Raft requests of nodes that a recovery has given up.
 *
 * <p>A member of Ratis follows any leader with a later term, even one that is no member. Two lost
 * nodes that return can elect such a leader, which would then overwrite the survivor's log.
 */
public final class LostNodeGate implements ServerInterceptor {
  private final Supplier<List<String>> lostNodes;

  public LostNodeGate(Supplier<List<String>> lostNodes) {
    this.lostNodes = lostNodes;
  }

  @Override
  public <Q, R> ServerCall.Listener<Q> interceptCall(
      ServerCall<Q, R> call, Metadata headers, ServerCallHandler<Q, R> next) {
    return new SimpleForwardingServerCallListener<>(next.startCall(call, headers)) {
      private boolean refused;

      @Override
      public void onMessage(Q message) {
        if (!refused && isFromLostNode(message)) {
          refused = true;
          call.close(
              Status.PERMISSION_DENIED.withDescription("the cluster has given this node up"),
              new Metadata());
        }
        if (!refused) {
          super.onMessage(message);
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

  private boolean isFromLostNode(Object message) {
    List<String> lost = lostNodes.get();
    RaftRpcRequestProto header = lost.isEmpty() ? null : headerOf(message);
    return header != null && lost.contains(header.getRequestorId().toStringUtf8());
  }

  private static @Nullable RaftRpcRequestProto headerOf(Object message) {
    if (message instanceof AppendEntriesRequestProto request) {
      return request.getServerRequest();
    }
    if (message instanceof InstallSnapshotRequestProto request) {
      return request.getServerRequest();
    }
    if (message instanceof RequestVoteRequestProto request) {
      return request.getServerRequest();
    }
    return message instanceof StartLeaderElectionRequestProto request
        ? request.getServerRequest()
        : null;
  }
}
