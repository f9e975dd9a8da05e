package dev.millrace.cluster.node;

import dev.millrace.cluster.catalog.Catalog;
import dev.millrace.cluster.catalog.Membership;
import dev.millrace.cluster.catalog.Memberships;
import dev.millrace.cluster.catalog.NodeCatalog;
import dev.millrace.cluster.catalog.ShardEntry;
import dev.millrace.cluster.raft.RaftMember;
import dev.millrace.cluster.rpc.Peer;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;

/** What a node does for the groups that it leads, and what it tells the catalog about itself. */
final class LeaderDuties {
  private static final Duration TRANSFER_TIMEOUT = Duration.ofSeconds(2);

  private final String self;
  private final NodeCatalog store;
  private final HostedGroups groups;

  LeaderDuties(String self, NodeCatalog store, HostedGroups groups) {
    this.self = self;
    this.store = store;
    this.groups = groups;
  }

  /** Publishes its replicas' ports, and which of them lead. */
  void report(Catalog catalog) throws IOException {
    if (!reported(catalog).equals(catalog)) {
      store.update(this::reported);
    }
  }

  /** Tells each replica who should lead its shard. */
  void steer(Catalog catalog) {
    for (Replica replica : groups.replicas()) {
      ShardEntry shard = catalog.shard(replica.myShardId());
      if (shard != null) {
        RaftMember member = replica.journal().member();
        replica.journal().preferLeader(bestLeader(catalog, shard.id(), shard.preferred(), member));
      }
    }
  }

  /** Has Raft add the memberships that are joining, and remove those that are leaving. */
  void changeMembers(Catalog catalog) throws IOException {
    for (Replica replica : groups.replicas()) {
      changeMembers(replica.journal().member(), replica.myShardId());
    }
    RaftMember voter = groups.voter();
    if (voter != null) {
      changeMembers(voter, catalog.id());
      String best = bestLeader(catalog, catalog.id(), self, voter);
      if (voter.isReadyLeader() && !best.equals(self)) {
        voter.transferLeadership(best, TRANSFER_TIMEOUT);
      }
    }
  }

  private Catalog reported(Catalog before) {
    Catalog catalog = before;
    for (Replica replica : groups.replicas()) {
      RaftMember member = replica.journal().member();
      long term = member.term();
      boolean leads = replica.isServing() && member.isReadyLeader() && member.term() == term;
      Membership.Ports ports = replica.ports();
      UnaryOperator<Membership> publish =
          membership ->
              membership.id().equals(replica.myId()) && ports.first() != 0
                  ? membership.withPorts(ports)
                  : membership;
      catalog =
          catalog.changeShard(
              replica.myShardId(),
              shard ->
                  (leads ? shard.ledBy(self, term) : shard)
                      .withMemberships(shard.memberships().change(self, publish)));
    }
    return catalog;
  }

  private String bestLeader(Catalog catalog, String group, String preferred, RaftMember member) {
    List<String> staying = catalog.membershipsOf(group).wantedNodes();
    List<String> voting = member.members().stream().map(Peer::id).toList();
    return Stream.concat(Stream.of(preferred, self), staying.stream())
        .filter(node -> catalog.isUp(node) && staying.contains(node) && voting.contains(node))
        .findFirst()
        .orElse(self);
  }

  private void changeMembers(RaftMember member, String group) throws IOException {
    long term = member.term();
    if (!member.isReadyLeader() || !isReadyToChange(store.current(), group)) {
      return;
    }
    // A stale copy could bring back a member that has since deleted its log.
    Catalog catalog = store.latest();
    if (!isReadyToChange(catalog, group) || member.term() != term) {
      return;
    }
    List<String> shadowed = catalog.shadowed(group);
    List<String> wanted = catalog.membershipsOf(group).wantedNodes();
    if (!shadowed.isEmpty()) {
      member.setMembers(
          member.members().stream().filter(peer -> !shadowed.contains(peer.id())).toList());
      store.update(
          latest -> latest.withMemberships(group, latest.membershipsOf(group).without(shadowed)));
    } else if (!wanted.contains(self)) {
      // A leader that removes itself can deadlock in Ratis, so it leaves that to its successor.
      if (bestLeader(catalog, group, self, member).equals(self)) {
        member.setMembers(catalog.peers(Stream.concat(wanted.stream(), Stream.of(self)).toList()));
      }
    } else {
      member.setMembers(catalog.peers(wanted));
      store.update(
          latest ->
              latest.membershipsOf(group).wantedNodes().equals(wanted)
                  ? latest.withMemberships(group, latest.membershipsOf(group).settled())
                  : latest);
    }
  }

  private static boolean isReadyToChange(Catalog catalog, String group) {
    Memberships memberships = catalog.membershipsOf(group);
    boolean needsPorts = !group.equals(catalog.id());
    if (!catalog.shadowed(group).isEmpty()) {
      return true;
    }
    return memberships.isChanging()
        && memberships.all().stream()
            .filter(membership -> membership.phase() == Membership.Phase.JOINING)
            .allMatch(
                membership ->
                    catalog.isUp(membership.node()) && (membership.ports() != null || !needsPorts));
  }
}
