package dev.millrace.cluster.ratis;

import java.io.IOException;
import java.util.Collection;
import org.apache.ratis.client.RaftClientRpc;
import org.apache.ratis.protocol.RaftClientReply;
import org.apache.ratis.protocol.RaftClientRequest;
import org.apache.ratis.protocol.RaftPeer;
import org.apache.ratis.protocol.RaftPeerId;
import org.apache.ratis.protocol.exceptions.GroupMismatchException;
import org.jspecify.annotations.Nullable;

/**
 * Makes a Ratis client try another node after two answers on which it would not.
 *
 * <p>Ratis gives up at a leader that is handing over. It keeps asking a node that does not host the
 * group, such as one that has lost its disk. This class can go when Ratis's client moves on to
 * another node in both cases.
 */
public final class SeekingRpc implements RaftClientRpc {
  private final RaftClientRpc rpc;

  public SeekingRpc(RaftClientRpc rpc) {
    this.rpc = rpc;
  }

  @Override
  public @Nullable RaftClientReply sendRequest(RaftClientRequest request) throws IOException {
    RaftClientReply reply;
    try {
      reply = rpc.sendRequest(request);
    } catch (GroupMismatchException e) {
      throw new IOException(request.getServerId() + " does not host the group", e);
    }
    if (reply != null && reply.getLeaderSteppingDownException() != null) {
      throw new IOException(request.getServerId() + " is handing over");
    }
    return reply;
  }

  @Override
  public boolean handleException(RaftPeerId peer, Throwable failure, boolean reconnect) {
    return rpc.handleException(peer, failure, reconnect);
  }

  @Override
  public boolean shouldReconnect(Throwable failure) {
    return rpc.shouldReconnect(failure);
  }

  @Override
  public void addRaftPeers(Collection<RaftPeer> peers) {
    rpc.addRaftPeers(peers);
  }

  @Override
  public void close() throws IOException {
    rpc.close();
  }
}
