package dev.millrace.cluster.raft;

import dev.millrace.cluster.rpc.Peer;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.apache.ratis.protocol.ClientId;
import org.apache.ratis.protocol.GroupManagementRequest;
import org.apache.ratis.protocol.Message;
import org.apache.ratis.protocol.RaftClientAsynchronousProtocol;
import org.apache.ratis.protocol.RaftClientReply;
import org.apache.ratis.protocol.RaftClientRequest;
import org.apache.ratis.protocol.RaftGroupId;
import org.apache.ratis.protocol.RaftPeerId;
import org.apache.ratis.protocol.SetConfigurationRequest;
import org.apache.ratis.protocol.TransferLeadershipRequest;
import org.apache.ratis.rpc.CallId;
import org.apache.ratis.server.RaftServer;
import org.jspecify.annotations.Nullable;

/** One node's running member of one Raft group. Any thread may call. */
public final class RaftMember implements AutoCloseable {
  private final RaftServer server;
  private final RaftServer.Division division;
  private final RaftGroupId groupId;
  private final ClientId clientId = ClientId.randomId();
  private final Runnable onClose;
  private boolean closed;

  RaftMember(RaftServer.Division division, Runnable onClose) {
    this.server = division.getRaftServer();
    this.division = division;
    this.groupId = division.getMemberId().getGroupId();
    this.onClose = onClose;
  }

  public RaftServer.Division division() {
    return division;
  }

  /** False once it has stopped by itself: its disk failed, or the group has removed it. */
  public boolean isAlive() {
    return division.getInfo().isAlive();
  }

  /** Whether it believes that it leads, and has applied the entries of earlier terms. */
  public boolean isReadyLeader() {
    return isAlive() && division.getInfo().isLeaderReady();
  }

  /** The id of the node that leads as far as is known here, or null if none does. */
  public @Nullable String leaderId() {
    RaftPeerId leader = division.getInfo().getLeaderId();
    return leader == null || !isAlive() ? null : leader.toString();
  }

  public long term() {
    return division.getInfo().getCurrentTerm();
  }

  /** By the node's id, how far each member is known here to have committed the log. */
  public Map<String, Long> commitIndexes() {
    Map<String, Long> indexes = new HashMap<>();
    for (var info : division.getCommitInfos()) {
      indexes.put(info.getServer().getId().toStringUtf8(), info.getCommitIndex());
    }
    return indexes;
  }

  /** The members as they are known here. During a change, that is both the old and the new ones. */
  public List<Peer> members() {
    return division.getRaftConf().getAllPeers().stream().map(Peer::of).distinct().toList();
  }

  /**
   * Changes the members, and returns once that is committed. This member must lead and stay, and a
   * new one must already be {@linkplain RaftNode#host hosted}; it catches up before it counts.
   */
  public void setMembers(List<Peer> members) throws IOException {
    if (members.stream().noneMatch(peer -> peer.id().equals(server.getId().toString()))) {
      // Ratis can deadlock as it closes a leader that has removed itself.
      throw new IOException("A leader must hand over before it leaves its group");
    }
    require(
        server.setConfiguration(
            new SetConfigurationRequest(
                clientId,
                server.getId(),
                groupId,
                CallId.getAndIncrement(),
                Peer.toRatis(members))));
  }

  /** Makes another member the leader. This one must lead. */
  public void transferLeadership(String nodeId, Duration timeout) throws IOException {
    require(
        server.transferLeadership(
            new TransferLeadershipRequest(
                clientId,
                server.getId(),
                groupId,
                CallId.getAndIncrement(),
                RaftPeerId.valueOf(nodeId),
                timeout.toMillis())));
  }

  /** Stops taking part. The files stay. Closing again does nothing. */
  @Override
  public synchronized void close() {
    if (closed) {
      return;
    }
    closed = true;
    try {
      server.groupManagement(
          GroupManagementRequest.newRemove(
              clientId, server.getId(), CallId.getAndIncrement(), groupId, false, false));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    } finally {
      onClose.run();
    }
  }

  /** Appends to the local log before it returns, so one thread's entries keep their order. */
  public CompletableFuture<RaftClientReply> submit(Message entry) {
    try {
      // The server's method of this name would hand the call to another thread, and wait for it.
      return ((RaftClientAsynchronousProtocol) division)
          .submitClientRequestAsync(
              RaftClientRequest.newBuilder()
                  .setClientId(clientId)
                  .setServerId(server.getId())
                  .setGroupId(groupId)
                  .setCallId(CallId.getAndIncrement())
                  .setMessage(entry)
                  .setType(RaftClientRequest.writeRequestType())
                  .build());
    } catch (IOException | RuntimeException e) {
      return CompletableFuture.failedFuture(e);
    }
  }

  static void require(RaftClientReply reply) throws IOException {
    if (!reply.isSuccess()) {
      throw reply.getException() == null ? new IOException(reply.toString()) : reply.getException();
    }
  }
}
