package dev.millrace.cluster.replication;

import dev.millrace.broker.internal.journal.ReplicationStatus;
import dev.millrace.broker.internal.journal.ReplicationStatus.Replica;
import dev.millrace.cluster.raft.RaftMember;
import java.net.InetSocketAddress;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.apache.ratis.proto.RaftProtos.RoleInfoProto;
import org.apache.ratis.proto.RaftProtos.ServerRpcProto;
import org.apache.ratis.server.RaftServer;
import org.jspecify.annotations.Nullable;

/** How far a group's other members have come, as one member knows it at one moment. */
final class FollowerProgress {
  /** Two heartbeats. */
  private static final long PROMPT_MILLIS = 600;

  private static final long CONNECTED_MILLIS = 3000;

  private record Other(String id, long commitIndex, long silentMillis) {}

  private final RaftMember member;
  private final RaftServer.Division division;
  private final RoleInfoProto role;
  private final Map<String, Long> commitIndexes;

  FollowerProgress(RaftMember member) {
    this.member = member;
    division = member.division();
    role = roleOf(division);
    commitIndexes = member.commitIndexes();
  }

  /** How many followers have stored this entry, and know that it is committed. */
  int holdersOf(long index) {
    return (int) followers().stream().filter(other -> other.commitIndex >= index).count();
  }

  /** Whether a node is a follower that answers promptly and has come about this far. */
  boolean keepsUp(String nodeId, long index) {
    // It learns of a commit with the next entry, so it is always a few behind.
    long slack = 2L * LeaderEpoch.ENTRIES_UNDER_WAY;
    return division.getRaftConf().getPreviousPeers().isEmpty()
        && member.members().stream().anyMatch(peer -> peer.id().equals(nodeId))
        && followers().stream()
            .anyMatch(
                other ->
                    other.id.equals(nodeId)
                        && other.silentMillis < PROMPT_MILLIS
                        && other.commitIndex >= Math.max(0, index - slack));
  }

  @Nullable String bestFollower() {
    return followers().stream()
        .filter(other -> other.silentMillis < PROMPT_MILLIS)
        .max(Comparator.comparingLong(Other::commitIndex))
        .map(Other::id)
        .orElse(null);
  }

  ReplicationStatus status(Function<String, @Nullable InetSocketAddress> addresses) {
    ServerRpcProto leader = role.getFollowerInfo().getLeaderInfo();
    return new ReplicationStatus(
        member.term(),
        division.getRaftLog().getLastCommittedIndex(),
        division.getInfo().getLastAppliedIndex(),
        leader.getId().getId().isEmpty() || !member.isAlive()
            ? null
            : locate(otherOf(leader), addresses),
        followers().stream()
            .filter(other -> other.silentMillis < CONNECTED_MILLIS)
            .map(other -> locate(other, addresses))
            .toList());
  }

  private static RoleInfoProto roleOf(RaftServer.Division division) {
    try {
      return division.getInfo().getRoleInfoProto();
    } catch (IllegalStateException steppingDown) {
      // It reads the role and the term without a lock, and checks that they agree.
      return RoleInfoProto.getDefaultInstance();
    }
  }

  private List<Other> followers() {
    return role.getLeaderInfo().getFollowerInfoList().stream().map(this::otherOf).toList();
  }

  private Other otherOf(ServerRpcProto rpc) {
    String id = rpc.getId().getId().toStringUtf8();
    return new Other(id, commitIndexes.getOrDefault(id, -1L), rpc.getLastRpcElapsedTimeMs());
  }

  private static Replica locate(
      Other other, Function<String, @Nullable InetSocketAddress> addresses) {
    InetSocketAddress address = addresses.apply(other.id);
    return address == null
        ? new Replica("", 0, other.commitIndex, other.silentMillis)
        : new Replica(
            address.getHostString(), address.getPort(), other.commitIndex, other.silentMillis);
  }
}
