package dev.millrace.server.cluster.node;

import dev.millrace.server.cluster.catalog.Catalog;
import dev.millrace.server.cluster.catalog.NodeCatalog;
import dev.millrace.server.cluster.catalog.Seat;
import dev.millrace.server.cluster.catalog.Seats;
import dev.millrace.server.cluster.catalog.ShardEntry;
import dev.millrace.server.cluster.raft.RaftMember;
import java.io.IOException;
import java.util.List;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** What a node does for the groups that it leads, and what it tells the catalog about itself. */
final class Leading {
  private final String self;
  private final NodeCatalog store;
  private final Hosting hosting;

  Leading(String self, NodeCatalog store, Hosting hosting) {
    this.self = self;
    this.store = store;
    this.hosting = hosting;
  }

  /** Publishes its replicas' ports, and which of them lead. */
  void report(Catalog catalog) throws IOException {
    if (!reported(catalog).equals(catalog)) {
      store.update(this::reported);
    }
  }

  /** Tells each replica who should lead its shard. */
  void steer(Catalog catalog) {
    for (Replica replica : hosting.replicas()) {
      ShardEntry shard = catalog.shard(replica.myShardId());
      if (shard != null) {
        replica.journal().preferLeader(bestLeader(catalog, shard));
      }
    }
  }

  /** Has Raft add the seats that are joining, and remove those that are leaving. */
  void changeMembers(Catalog catalog) throws IOException {
    for (Replica replica : hosting.replicas()) {
      ShardEntry shard = catalog.shard(replica.myShardId());
      // A leader that is to go hands over first, which is quicker than an election.
      if (shard != null && (!isLeaving(shard.seats()) || bestLeader(catalog, shard).equals(self))) {
        changeMembers(replica.journal().member(), shard.id());
      }
    }
    RaftMember keeper = hosting.keeper();
    if (keeper != null) {
      changeMembers(keeper, catalog.id());
    }
  }

  private Catalog reported(Catalog before) {
    Catalog catalog = before;
    for (Replica replica : hosting.replicas()) {
      RaftMember member = replica.journal().member();
      long term = member.term();
      boolean leads = replica.isServing() && member.isReadyLeader() && member.term() == term;
      Seat.Ports ports = replica.ports();
      UnaryOperator<Seat> publish =
          seat ->
              seat.id().equals(replica.myId()) && ports.first() != 0 ? seat.withPorts(ports) : seat;
      catalog =
          catalog.changeShard(
              replica.myShardId(),
              shard ->
                  (leads ? shard.ledBy(self, term) : shard)
                      .withSeats(shard.seats().change(self, publish)));
    }
    return catalog;
  }

  private String bestLeader(Catalog catalog, ShardEntry shard) {
    return Stream.concat(Stream.of(shard.preferred(), self), shard.seats().wantedNodes().stream())
        .filter(node -> catalog.isUp(node) && phaseOf(shard.seats(), node) == Seat.Phase.VOTING)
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
    if (!shadowed.isEmpty()) {
      member.setMembers(
          member.members().stream().filter(peer -> !shadowed.contains(peer.id())).toList());
      store.update(latest -> latest.withSeats(group, latest.seatsOf(group).without(shadowed)));
    } else {
      List<String> wanted = catalog.seatsOf(group).wantedNodes();
      member.setMembers(catalog.peers(wanted));
      store.update(
          latest ->
              latest.seatsOf(group).wantedNodes().equals(wanted)
                  ? latest.withSeats(group, latest.seatsOf(group).settled())
                  : latest);
    }
  }

  private static boolean isReadyToChange(Catalog catalog, String group) {
    Seats seats = catalog.seatsOf(group);
    boolean needsPorts = !group.equals(catalog.id());
    if (!catalog.shadowed(group).isEmpty()) {
      return true;
    }
    return seats.isChanging()
        && seats.all().stream()
            .filter(seat -> seat.phase() == Seat.Phase.JOINING)
            .allMatch(seat -> catalog.isUp(seat.node()) && (seat.ports() != null || !needsPorts));
  }

  private boolean isLeaving(Seats seats) {
    return phaseOf(seats, self) == Seat.Phase.LEAVING;
  }

  private static Seat.@Nullable Phase phaseOf(Seats seats, String node) {
    Seat seat = seats.on(node);
    return seat == null ? null : seat.phase();
  }
}
