package dev.millrace.broker.internal.handler.admin;

import dev.millrace.broker.internal.command.Call;
import dev.millrace.broker.internal.engine.Engine;
import dev.millrace.broker.internal.journal.Replication;
import dev.millrace.broker.internal.journal.ReplicationStatus;
import dev.millrace.broker.internal.journal.ReplicationStatus.Replica;
import dev.millrace.broker.internal.reply.ReplySink;
import java.util.List;

/** {@code ROLE} and {@code INFO replication}. An offset is an index of the Raft log. */
final class Roles {
  private static final ReplicationStatus ALONE = new ReplicationStatus(0, 0, 0, null, List.of());
  private static final Replica UNKNOWN = new Replica("", 0, 0, 0);

  private Roles() {}

  static void role(Call call, Engine engine) {
    ReplicationStatus status = statusOf(engine);
    ReplySink reply = call.reply();
    if (call.status().isFollower()) {
      Replica leader = status.leader() == null ? UNKNOWN : status.leader();
      reply.array(5);
      reply.bulk("slave");
      reply.bulk(leader.host());
      reply.integer(leader.port());
      reply.bulk(status.leader() == null ? "connect" : "connected");
      reply.integer(status.appliedIndex());
      return;
    }
    reply.array(3);
    reply.bulk("master");
    reply.integer(status.commitIndex());
    reply.array(status.followers().size());
    for (Replica follower : status.followers()) {
      reply.array(3);
      reply.bulk(follower.host());
      reply.bulk(Integer.toString(follower.port()));
      reply.bulk(Long.toString(follower.commitIndex()));
    }
  }

  static void writeInfo(Engine engine, InfoText out) {
    ReplicationStatus status = statusOf(engine);
    out.add("role", engine.isFollower() ? "slave" : "master");
    if (engine.isFollower()) {
      Replica leader = status.leader() == null ? UNKNOWN : status.leader();
      out.add("master_host", leader.host());
      out.add("master_port", leader.port());
      out.add("master_link_status", status.leader() == null ? "down" : "up");
      out.add(
          "master_last_io_seconds_ago",
          status.leader() == null ? -1 : leader.silentMillis() / 1000);
      out.add("slave_repl_offset", status.appliedIndex());
      out.add("slave_read_only", 1);
    }
    out.add("connected_slaves", status.followers().size());
    for (int i = 0; i < status.followers().size(); i++) {
      Replica follower = status.followers().get(i);
      out.add(
          "slave" + i,
          ("ip=" + follower.host() + ",port=" + follower.port())
              + (",state=online,offset=" + follower.commitIndex())
              + (",lag=" + follower.silentMillis() / 1000));
    }
    out.add("master_failover_state", "no-failover");
    out.add("master_repl_offset", status.commitIndex());
    if (engine.journal().replication() != null) {
      out.add("raft_term", status.term());
    }
  }

  private static ReplicationStatus statusOf(Engine engine) {
    Replication replication = engine.journal().replication();
    return replication == null ? ALONE : replication.replicas();
  }
}
