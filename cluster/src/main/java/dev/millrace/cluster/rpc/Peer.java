package dev.millrace.cluster.rpc;

import dev.millrace.cluster.raft.RaftNode;
import java.util.List;
import org.apache.ratis.protocol.RaftPeer;

/**
 * A node as the others reach it.
 *
 * @param address {@code host:port} of its {@link RaftNode}. It cannot change under one id.
 */
public record Peer(String id, String address) {
  public static Peer of(RaftPeer peer) {
    return new Peer(peer.getId().toString(), GrpcTarget.addressOf(peer.getAddress()));
  }

  public static List<RaftPeer> toRatis(List<Peer> peers) {
    return peers.stream()
        .map(
            peer ->
                RaftPeer.newBuilder()
                    .setId(peer.id)
                    .setAddress(GrpcTarget.of(peer.address))
                    .build())
        .toList();
  }
}
