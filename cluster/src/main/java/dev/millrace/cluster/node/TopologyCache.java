package dev.millrace.cluster.node;

import static java.util.Objects.requireNonNull;

import dev.millrace.broker.internal.cluster.SlotRange;
import dev.millrace.broker.internal.cluster.Topology;
import dev.millrace.cluster.catalog.Catalog;
import dev.millrace.cluster.catalog.CatalogChanges;
import dev.millrace.cluster.catalog.CatalogStore;
import dev.millrace.cluster.catalog.Membership;
import dev.millrace.cluster.catalog.NodeEntry;
import dev.millrace.cluster.catalog.ShardEntry;
import dev.millrace.cluster.raft.RaftMember;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Makes the topology that clients see from the catalog. For the shards that this node hosts, Raft
 * knows the leader sooner, and knows when there is none. Any thread may call; it never waits.
 */
final class TopologyCache {
  private final String self;
  private final CatalogStore store;
  private final Collection<Replica> replicas;
  private volatile @Nullable Made last;

  private record Lead(@Nullable String node, long term) {}

  private record Made(Catalog catalog, Map<String, Lead> leads, Topology topology) {}

  TopologyCache(String self, CatalogStore store, Collection<Replica> replicas) {
    this.self = self;
    this.store = store;
    this.replicas = replicas;
  }

  Topology current() {
    Catalog catalog = store.current();
    Map<String, Lead> leads = new HashMap<>();
    for (Replica replica : replicas) {
      RaftMember member = replica.journal().member();
      String leader = member.leaderId();
      boolean warmingUp = self.equals(leader) && !replica.leads();
      leads.put(replica.myShardId(), new Lead(warmingUp ? null : leader, member.term()));
    }
    Made made = last;
    if (made == null
        || made.catalog().version() != catalog.version()
        || !made.leads().equals(leads)) {
      made = new Made(catalog, leads, make(catalog, leads));
      last = made;
    }
    return made.topology();
  }

  private Topology make(Catalog catalog, Map<String, Lead> leads) {
    Map<String, BitSet> slots = catalog.owners().byShard();
    List<Topology.Shard> shards = new ArrayList<>();
    for (ShardEntry shard : catalog.shards()) {
      Lead lead = leadOf(catalog, shard, leads.get(shard.id()));
      Map<String, Topology.Member> members = membersOf(catalog, shard, lead);
      Stream.of(lead.node(), shard.leader(), shard.preferred())
          .filter(members::containsKey)
          .findFirst()
          .or(() -> members.keySet().stream().findFirst())
          .ifPresent(
              master ->
                  shards.add(
                      new Topology.Shard(
                          shard.id(),
                          SlotRange.of(slots.getOrDefault(shard.id(), new BitSet())),
                          requireNonNull(members.remove(master)),
                          List.copyOf(members.values()),
                          master.equals(lead.node()),
                          lead.term())));
    }
    return new Topology(catalog.version(), shards);
  }

  private Lead leadOf(Catalog catalog, ShardEntry shard, @Nullable Lead local) {
    Membership mine = shard.memberships().on(self);
    boolean votes = mine != null && mine.phase() == Membership.Phase.VOTING;
    if (local != null && local.term() >= shard.term() && (votes || local.node() != null)) {
      return local;
    }
    String leader = shard.leader();
    long up =
        shard.memberships().all().stream()
            .filter(membership -> catalog.isUp(membership.node()))
            .count();
    int members = Math.min(CatalogChanges.REPLICAS, shard.memberships().formerNodes().size());
    boolean led = leader != null && catalog.isUp(leader) && up > members / 2;
    return new Lead(led ? leader : null, shard.term());
  }

  /** By node. A replica that is still catching up is not shown to the clients of others. */
  private Map<String, Topology.Member> membersOf(Catalog catalog, ShardEntry shard, Lead lead) {
    Map<String, Topology.Member> members = new LinkedHashMap<>();
    for (Membership membership : shard.memberships().all()) {
      NodeEntry node = catalog.node(membership.node());
      Membership.Ports ports = membership.ports();
      boolean alive = membership.node().equals(self) || membership.node().equals(lead.node());
      if (node != null
          && ports != null
          && (alive || membership.phase() != Membership.Phase.JOINING)) {
        members.put(
            node.id(),
            new Topology.Member(
                membership.id(),
                node.host(),
                ports.plain(),
                ports.tls(),
                node.busPort(),
                alive || !node.down()));
      }
    }
    return members;
  }
}
