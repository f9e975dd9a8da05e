package dev.millrace.broker.internal.handler.admin;

import dev.millrace.broker.internal.bytes.Bytes;
import dev.millrace.broker.internal.bytes.HashSlot;
import dev.millrace.broker.internal.cluster.ClusterView;
import dev.millrace.broker.internal.cluster.SlotRange;
import dev.millrace.broker.internal.cluster.Topology;
import dev.millrace.broker.internal.cluster.Topology.Member;
import dev.millrace.broker.internal.cluster.Topology.Shard;
import dev.millrace.broker.internal.reply.ErrorReply;
import dev.millrace.broker.internal.reply.ReplySink;
import java.util.Comparator;
import java.util.List;
import java.util.StringJoiner;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** A topology in the forms of Redis Cluster, for one caller. */
record ClusterReport(ClusterView view, Topology topology, boolean tls, ReplySink reply) {
  private record Run(SlotRange range, Shard shard) {}

  void info() {
    int assigned = slotCount(shard -> true);
    int working = slotCount(Shard::led);
    Shard mine = topology.shard(view.myShardId());
    InfoText out = new InfoText();
    out.add("cluster_state", working == HashSlot.COUNT ? "ok" : "fail");
    out.add("cluster_slots_assigned", assigned);
    out.add("cluster_slots_ok", working);
    out.add("cluster_slots_pfail", 0);
    out.add("cluster_slots_fail", assigned - working);
    out.add("cluster_known_nodes", shards().mapToInt(shard -> shard.members().size()).sum());
    out.add("cluster_size", shards().filter(shard -> !shard.slots().isEmpty()).count());
    out.add("cluster_current_epoch", topology.epoch());
    out.add("cluster_my_epoch", mine == null ? 0 : mine.term());
    out.add("cluster_stats_messages_sent", 0);
    out.add("cluster_stats_messages_received", 0);
    Names.writeText(reply, out.toString());
  }

  void slots() {
    List<Run> runs =
        shards()
            .flatMap(shard -> shard.slots().stream().map(range -> new Run(range, shard)))
            .sorted(Comparator.comparingInt(run -> run.range().first()))
            .toList();
    reply.array(runs.size());
    for (Run run : runs) {
      List<Member> followers = run.shard().followers().stream().filter(Member::online).toList();
      reply.array(3 + followers.size());
      reply.integer(run.range().first());
      reply.integer(run.range().last());
      writeAddress(run.shard().master());
      followers.forEach(this::writeAddress);
    }
  }

  void shardDetails() {
    reply.array(topology.shards().size());
    for (Shard shard : topology.shards()) {
      reply.map(2);
      reply.bulk("slots");
      reply.array(2 * shard.slots().size());
      for (SlotRange range : shard.slots()) {
        reply.integer(range.first());
        reply.integer(range.last());
      }
      reply.bulk("nodes");
      reply.array(shard.members().size());
      shard.members().forEach(member -> writeDetails(shard, member));
    }
  }

  void nodes() {
    StringBuilder text = new StringBuilder();
    for (Shard shard : topology.shards()) {
      shard.members().forEach(member -> text.append(line(shard, member)).append('\n'));
    }
    Names.writeText(reply, text.toString());
  }

  void replicas(byte[] id) {
    Predicate<Member> named = member -> member.id().equals(Bytes.text(id));
    Shard shard =
        shards()
            .filter(each -> each.members().stream().anyMatch(named))
            .findAny()
            .orElseThrow(() -> new ErrorReply("ERR Unknown node " + Bytes.excerpt(id)));
    if (!named.test(shard.master())) {
      throw new ErrorReply("ERR The specified node is not a master");
    }
    reply.array(shard.followers().size());
    shard.followers().forEach(member -> reply.bulk(line(shard, member)));
  }

  private Stream<Shard> shards() {
    return topology.shards().stream();
  }

  private int slotCount(Predicate<Shard> counted) {
    return shards().filter(counted).mapToInt(Shard::slotCount).sum();
  }

  private void writeAddress(Member member) {
    reply.array(4);
    reply.bulk(member.host());
    reply.integer(member.portFor(tls));
    reply.bulk(member.id());
    reply.map(0);
  }

  private void writeDetails(Shard shard, Member member) {
    boolean plain = member.port() != 0 || member.tlsPort() == 0;
    reply.map(6 + (plain ? 1 : 0) + (member.tlsPort() != 0 ? 1 : 0));
    Names.writeField(reply, "id", member.id());
    if (plain) {
      Names.writeField(reply, "port", member.port());
    }
    if (member.tlsPort() != 0) {
      Names.writeField(reply, "tls-port", member.tlsPort());
    }
    Names.writeField(reply, "ip", member.host());
    Names.writeField(reply, "endpoint", member.host());
    Names.writeField(reply, "role", member.equals(shard.master()) ? "master" : "replica");
    Names.writeField(reply, "replication-offset", view.offsetOf(member.id()));
    Names.writeField(reply, "health", member.online() ? "online" : "fail");
  }

  private String line(Shard shard, Member member) {
    boolean master = member.equals(shard.master());
    StringJoiner line = new StringJoiner(" ");
    line.add(member.id());
    line.add(member.host() + ":" + member.portFor(tls) + "@" + member.busPort());
    line.add(
        (member.id().equals(view.myId()) ? "myself," : "")
            + (master ? "master" : "slave")
            + (member.online() ? "" : ",fail"));
    line.add(master ? "-" : shard.master().id());
    line.add("0 0 " + shard.term());
    line.add(member.online() ? "connected" : "disconnected");
    if (master) {
      shard.slots().forEach(range -> line.add(range.toString()));
    }
    return line.toString();
  }
}
