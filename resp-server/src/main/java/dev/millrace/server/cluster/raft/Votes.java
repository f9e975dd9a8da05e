package dev.millrace.server.cluster.raft;

import java.nio.file.Path;
import java.util.function.Function;
import org.apache.ratis.proto.RaftProtos.RequestVoteReplyProto;
import org.apache.ratis.proto.grpc.RaftServerProtocolServiceGrpc;
import org.apache.ratis.protocol.RaftGroupId;
import org.apache.ratis.server.storage.RaftStorageDirectory;
import org.apache.ratis.thirdparty.io.grpc.ForwardingServerCall.SimpleForwardingServerCall;
import org.apache.ratis.thirdparty.io.grpc.Metadata;
import org.apache.ratis.thirdparty.io.grpc.ServerCall;
import org.apache.ratis.thirdparty.io.grpc.ServerCallHandler;
import org.apache.ratis.thirdparty.io.grpc.ServerInterceptor;
import org.apache.ratis.util.ProtoUtils;

/**
 * Makes a vote last before it leaves. Ratis stores it by a rename that it does not force, so after
 * a power cut a member could vote twice in one term.
 */
final class Votes implements ServerInterceptor {
  private static final String REQUEST_VOTE =
      RaftServerProtocolServiceGrpc.getRequestVoteMethod().getFullMethodName();

  private final Function<RaftGroupId, Path> directories;

  Votes(Function<RaftGroupId, Path> directories) {
    this.directories = directories;
  }

  @Override
  public <Q, R> ServerCall.Listener<Q> interceptCall(
      ServerCall<Q, R> call, Metadata headers, ServerCallHandler<Q, R> next) {
    if (!call.getMethodDescriptor().getFullMethodName().equals(REQUEST_VOTE)) {
      return next.startCall(call, headers);
    }
    return next.startCall(
        new SimpleForwardingServerCall<>(call) {
          @Override
          public void sendMessage(R reply) {
            keep((RequestVoteReplyProto) reply);
            super.sendMessage(reply);
          }
        },
        headers);
  }

  private void keep(RequestVoteReplyProto vote) {
    if (vote.getServerReply().getSuccess()) {
      Path group =
          directories.apply(ProtoUtils.toRaftGroupId(vote.getServerReply().getRaftGroupId()));
      Disks.forceUnchecked(group.resolve(RaftStorageDirectory.CURRENT_DIR_NAME));
    }
  }
}
