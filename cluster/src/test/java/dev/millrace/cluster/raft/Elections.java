package dev.millrace.cluster.raft;

import java.io.IOException;
import java.lang.reflect.Method;
import java.time.Duration;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.apache.ratis.protocol.ClientId;
import org.apache.ratis.protocol.RaftPeerId;
import org.apache.ratis.protocol.TransferLeadershipRequest;
import org.apache.ratis.server.RaftServer.Division;
import org.apache.ratis.server.protocol.TermIndex;

/**
 * Lets a test say when Raft's timeouts run out. With the usual ones, a machine that stalls for a
 * second changes leaders in the middle of any assertion.
 */
public final class Elections {
  /** Nodes with this timeout elect and depose only when they are told to. */
  public static final Duration ENDLESS_TIMEOUT = Duration.ofDays(1);

  private record Candidate(Division division, TermIndex lastEntry) {}

  private Elections() {}

  /**
   * Has a member stand for election, if none of these nodes leads the group or stands already. Of
   * those with the longest log, it is the first.
   */
  public static void holdIfVacant(String group, List<RaftNode> nodes) {
    List<RaftMember> members =
        nodes.stream().map(node -> node.member(group)).filter(Objects::nonNull).toList();
    List<String> unready =
        nodes.stream().filter(node -> node.member(group) == null).map(RaftNode::id).toList();
    if (members.stream().anyMatch(m -> m.isAlive() && !m.division().getInfo().isFollower())) {
      return;
    }
    members.stream()
        .filter(member -> member.members().stream().noneMatch(p -> unready.contains(p.id())))
        .map(RaftMember::division)
        .filter(division -> division.getRaftConf().getPeer(division.getId()) != null)
        .flatMap(Elections::asCandidate)
        .max(Comparator.comparing(Candidate::lastEntry))
        .ifPresent(candidate -> stand(candidate.division()));
  }

  /** A member that was removed from its group closes at any moment, and then drops out. */
  private static Stream<Candidate> asCandidate(Division division) {
    try {
      TermIndex last = division.getRaftLog().getLastEntryTermIndex();
      return division.getInfo().isAlive()
          ? Stream.of(new Candidate(division, last == null ? TermIndex.INITIAL_VALUE : last))
          : Stream.empty();
    } catch (IllegalStateException e) {
      if (division.getInfo().isAlive() && division.getRaftLog().isOpened()) {
        throw e;
      }
      return Stream.empty();
    }
  }

  public static boolean leads(RaftNode node, String group) {
    RaftMember member = node.member(group);
    return member != null && member.isReadyLeader();
  }

  /** Has a leader step down, as it does when it has missed its followers for too long. */
  public static void stepDown(RaftMember leader) throws IOException {
    Division division = leader.division();
    RaftMember.require(
        division
            .getRaftServer()
            .transferLeadership(
                new TransferLeadershipRequest(
                    ClientId.randomId(),
                    division.getId(),
                    division.getMemberId().getGroupId(),
                    0,
                    (RaftPeerId) null,
                    30_000)));
  }

  /** Does what a follower's timer does, for which Ratis has no public method. */
  @SuppressWarnings("SynchronizationOnLocalVariableOrMethodParameter")
  private static void stand(Division division) {
    synchronized (division) {
      try {
        if (division.getInfo().isAlive() && division.getInfo().isFollower()) {
          Method stand = division.getClass().getDeclaredMethod("changeToCandidate", boolean.class);
          stand.setAccessible(true);
          stand.invoke(division, false);
        }
      } catch (ReflectiveOperationException e) {
        throw new LinkageError("Ratis has changed", e);
      }
    }
  }
}
