package dev.millrace.broker.internal.handler.admin;

import dev.millrace.broker.internal.command.Call;
import dev.millrace.broker.internal.engine.Engine;
import dev.millrace.broker.internal.journal.Replication;
import dev.millrace.broker.internal.journal.ReplicationStatus;
import dev.millrace.broker.internal.journal.ReplicationStatus.Replica;
import dev.millrace.broker.internal.reply.ReplySink;
import dev.millrace.broker.internal.step.PrimaryLinkStatus;
import dev.millrace.broker.internal.step.PrimaryLinkStatus.Phase;
import java.util.List;

/**
 * {@code ROLE} and {@code INFO replication}. In a cluster, an offset is an index of the Raft log.
 */
final class Roles {
  private static final ReplicationStatus ALONE = new ReplicationStatus(0, 0, 0, null, List.of());
  private static final Replica UNKNOWN = new Replica("", 0, 0, 0);

  private Roles() {}

  static void role(Call call, Engine engine) {
    PrimaryLinkStatus link = call.status().primaryLink();
    if (link != null) {
      writeReplicaRole(
          call.reply(),
          link.primary().host(),
          link.primary().port(),
          link.phase().word,
          link.appliedOffset());
      return;
    }
    ReplicationStatus status = statusOf(engine);
    ReplySink reply = call.reply();
    if (call.status().isFollower()) {
      Replica leader = status.leader() == null ? UNKNOWN : status.leader();
      writeReplicaRole(
          reply,
          leader.host(),
          leader.port(),
          status.leader() == null ? "connect" : "connected",
          status.appliedIndex());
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
    PrimaryLinkStatus link = engine.status().primaryLink();
    if (link != null) {
      writeInfo(link, out);
      return;
    }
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
    } else {
      out.add("second_repl_offset", -1);
      out.addZeros("repl_backlog_active repl_backlog_first_byte_offset repl_backlog_histlen");
    }
  }

  private static void writeReplicaRole(
      ReplySink reply, String host, int port, String state, long offset) {
    reply.array(5);
    reply.bulk("slave");
    reply.bulk(host);
    reply.integer(port);
    reply.bulk(state);
    reply.integer(offset);
  }

  private static void writeInfo(PrimaryLinkStatus link, InfoText out) {
    boolean streams = link.phase() == Phase.STREAMING;
    boolean copies = link.phase() == Phase.RECEIVING_COPY || link.phase() == Phase.LOADING_COPY;
    out.add("role", "slave");
    out.add("master_host", link.primary().host());
    out.add("master_port", link.primary().port());
    out.add("master_link_status", streams ? "up" : "down");
    out.add("master_last_io_seconds_ago", streams ? link.silentMillis() / 1000 : -1);
    out.addFlag("master_sync_in_progress", copies);
    out.add("slave_read_repl_offset", link.receivedOffset());
    out.add("slave_repl_offset", link.appliedOffset());
    if (copies) {
      out.add("master_sync_read_bytes", link.copiedBytes());
      out.add("master_sync_last_io_seconds_ago", link.silentMillis() / 1000);
    } else if (!streams) {
      out.add("master_link_down_since_seconds", link.silentMillis() / 1000);
    }
    out.addFlag("master_link_stopped", link.phase() == Phase.STOPPED);
    if (link.problem() != null) {
      out.add("master_link_error", link.problem());
    }
    // A Sentinel never promotes a replica of this priority.
    out.add("slave_priority", 0);
    out.add("slave_read_only", 1);
    out.add("connected_slaves", 0);
    out.add("master_failover_state", "no-failover");
    if (!link.replicationId().isEmpty()) {
      out.add("master_replid", link.replicationId());
    }
    out.add("master_repl_offset", link.appliedOffset());
  }

  private static ReplicationStatus statusOf(Engine engine) {
    Replication replication = engine.journal().replication();
    return replication == null ? ALONE : replication.replicas();
  }
}
