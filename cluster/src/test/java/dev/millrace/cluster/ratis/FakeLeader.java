package dev.millrace.cluster.ratis;

import dev.millrace.cluster.raft.RaftNode;
import dev.millrace.cluster.replication.TestShard;
import java.io.IOException;
import org.apache.ratis.proto.RaftProtos.FileChunkProto;
import org.apache.ratis.proto.RaftProtos.InstallSnapshotReplyProto;
import org.apache.ratis.proto.RaftProtos.InstallSnapshotRequestProto;
import org.apache.ratis.proto.RaftProtos.InstallSnapshotRequestProto.SnapshotChunkProto;
import org.apache.ratis.proto.RaftProtos.InstallSnapshotResult;
import org.apache.ratis.proto.RaftProtos.RaftRpcRequestProto;
import org.apache.ratis.proto.grpc.RaftServerProtocolServiceGrpc;
import org.apache.ratis.protocol.RaftGroupId;
import org.apache.ratis.protocol.RaftPeerId;
import org.apache.ratis.server.protocol.TermIndex;
import org.apache.ratis.thirdparty.com.google.protobuf.ByteString;
import org.apache.ratis.thirdparty.io.grpc.CallOptions;
import org.apache.ratis.thirdparty.io.grpc.ClientCall;
import org.apache.ratis.thirdparty.io.grpc.StatusRuntimeException;
import org.apache.ratis.thirdparty.io.grpc.stub.ClientCalls;
import org.apache.ratis.util.MD5FileUtil;
import org.apache.ratis.util.ProtoUtils;

/** Says to a node what the leader of term 1 would, at the moment that a test chooses. */
public final class FakeLeader {
  private FakeLeader() {}

  /** Sends an empty snapshot, and says whether the member has taken it. */
  public static boolean offerSnapshot(RaftNode node, RaftGroupId group, long index)
      throws IOException {
    return offerSnapshot(node, group, index, 0);
  }

  /** As above, but it announces this size. */
  static boolean offerSnapshot(RaftNode node, RaftGroupId group, long index, long totalBytes)
      throws IOException {
    InstallSnapshotRequestProto request =
        InstallSnapshotRequestProto.newBuilder()
            .setServerRequest(
                RaftRpcRequestProto.newBuilder()
                    .setRequestorId(RaftPeerId.valueOf("leader").toByteString())
                    .setReplyId(RaftPeerId.valueOf(node.id()).toByteString())
                    .setRaftGroupId(ProtoUtils.toRaftGroupIdProtoBuilder(group)))
            .setLeaderTerm(1)
            .setSnapshotChunk(
                SnapshotChunkProto.newBuilder()
                    .setRequestId("of-" + index)
                    .setTotalSize(totalBytes)
                    .setTermIndex(TermIndex.valueOf(1, index).toProto())
                    .addFileChunks(
                        FileChunkProto.newBuilder()
                            .setFilename("sm/snapshot.1_" + index)
                            .setFileDigest(ByteString.copyFrom(MD5FileUtil.newMD5().digest()))
                            .setDone(true))
                    .setDone(true))
            .build();
    ClientCall<InstallSnapshotRequestProto, InstallSnapshotReplyProto> call =
        node.calls()
            .channelTo(TestShard.HOST + ":" + node.port())
            .newCall(RaftServerProtocolServiceGrpc.getInstallSnapshotMethod(), CallOptions.DEFAULT);
    try {
      return ClientCalls.blockingUnaryCall(call, request).getResult()
          == InstallSnapshotResult.SUCCESS;
    } catch (StatusRuntimeException refused) {
      return false;
    }
  }
}
