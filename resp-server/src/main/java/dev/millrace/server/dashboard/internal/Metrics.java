package dev.millrace.server.dashboard.internal;

import dev.millrace.broker.Reply;
import dev.millrace.server.dashboard.internal.Queues.Figures;
import dev.millrace.server.dashboard.internal.UserConnection.Pending;
import java.math.BigDecimal;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;

/** {@code /metrics}, in Prometheus's text format. */
final class Metrics {
  static final String TYPE = "text/plain; version=0.0.4; charset=utf-8";

  private static final int MAX_QUEUES = 1000;
  private static final long LARGEST_BUCKET_MICROS = 1 << 20;
  private static final double MICROS_PER_SECOND = 1e6;

  /** A field of {@code INFO}, the metric that it gives, and what that means. */
  private static final String OF_PROCESS =
      """
      uptime_in_seconds uptime_seconds Time since the broker started.
      used_memory_rss resident_bytes The memory of the whole process.
      jvm_heap_used heap_used_bytes The heap in use, garbage included.
      jvm_heap_max heap_max_bytes The most heap that the JVM may use.
      """;

  /** The same, for what each replica of a cluster node has of its own. */
  private static final String OF_BROKER =
      """
      connected_clients clients Open connections.
      blocked_clients blocked_clients Connections that wait in a blocking command.
      total_connections_received connections_total Connections opened.
      total_error_replies error_replies_total Error replies sent.
      total_net_input_bytes network_received_bytes_total Bytes read from clients.
      total_net_output_bytes network_sent_bytes_total Bytes sent to clients.
      used_memory data_bytes An estimate of the heap that the data takes.
      used_memory_spillable data_spillable_bytes The part of that heap which can move to disk.
      maxmemory data_limit_bytes The heap that the data may take.
      spilled_data data_spilled_bytes The data that has moved to disk.
      block_files_size block_files_bytes The files that hold it, with what they no longer need.
      aof_current_size journal_bytes The latest snapshot and the journal after it.
      aof_unsynced_bytes journal_unsynced_bytes Appended to the journal but not yet forced to disk.
      used_disk disk_used_bytes The snapshots, journals and block files of the data directory.
      maxdisk disk_max_bytes What the data directory may take, by maxdisk or by its file system.
      disk_headroom disk_headroom_bytes What may still be stored before producers are refused.
      aof_rewrites snapshots_total Snapshots completed.
      set_aside_items set_aside_items Keys and stored items that failed, and are set aside.
      expired_keys expired_keys_total Keys that expired.
      evicted_keys evicted_keys_total Keys that were evicted at the limit on data.
      keyspace_hits keyspace_hits_total Reads that found their key.
      keyspace_misses keyspace_misses_total Reads that found no key.
      pubsub_channels pubsub_channels Channels with subscribers.
      pubsub_patterns pubsub_patterns Patterns with subscribers.
      """;

  private final PrometheusText out = new PrometheusText();

  private final long nowMillis;

  Metrics(long nowMillis) {
    this.nowMillis = nowMillis;
  }

  Metrics readBroker(UserConnection caller) {
    process(broker(caller, true));
    return this;
  }

  /** Call it before {@link #readReplica}. */
  void readNode(UserConnection caller, NodeView node) {
    process(Statistics.info(caller.call("INFO", "server", "memory")));
    out.family("cluster_moving_slots", "Slots that are not yet in the shard that is to have them.")
        .add(node.movingSlots());
    out.family(
            "cluster_dropped_messages_total", "Published messages that another node did not get.")
        .add((double) node.droppedMessages());
  }

  void readReplica(UserConnection caller, NodeView.Replica replica) {
    out.labelWith("shard", Integer.toString(replica.shard()));
    out.family("shard_leader", "1 while this node leads the shard.").add(replica.leads() ? 1 : 0);
    out.family("shard_slots", "Slots that the shard has.").add(replica.slots());
    if (replica.leads()) {
      out.family("shard_lag_entries", "Log entries that the slowest follower lacks.")
          .add((double) replica.lagEntries());
    }
    caller.send("READONLY");
    // Only a leader reports keys and jobs, so that a sum over the nodes counts each once.
    broker(caller, replica.leads());
  }

  @Override
  public String toString() {
    return out.toString();
  }

  /** Returns the fields of {@code INFO}. */
  private Map<String, String> broker(UserConnection caller, boolean leads) {
    Pending latency = caller.send("LATENCY", "HISTOGRAM");
    Map<String, String> info = Statistics.info(caller.call("INFO", "default", "commandstats"));
    if (leads) {
      out.family("writable", "1 while the journal takes writes.")
          .add("ok".equals(info.get("aof_last_write_status")) ? 1 : 0);
      out.family("accepting_producers", "1 while commands that add data are accepted.")
          .add(number(info, "accepting_producers"));
    }
    if (info.containsKey("master_link_stopped")) {
      migration(info);
    }
    fields(OF_BROKER, info);
    commands(info, Statistics.callsByMicros(latency.orNil()));
    // While a primary's copy is loaded, every command on data is refused.
    boolean readsData = leads && number(info, "loading") == 0;
    info.forEach(
        (field, value) -> {
          if (readsData && field.matches("db\\d+")) {
            database(caller, field.substring("db".length()), value);
          }
        });
    return info;
  }

  private void migration(Map<String, String> info) {
    out.family("primary_link_up", "1 while the writes of the primary that is followed arrive.")
        .add("up".equals(info.get("master_link_status")) ? 1 : 0);
    out.family("primary_applied_offset_bytes", "How much of the primary's writes is applied.")
        .add(number(info, "slave_repl_offset"));
  }

  private void process(Map<String, String> info) {
    out.family("build_info", "The version, as a label.")
        .add(1, "version", info.getOrDefault("millrace_version", ""));
    fields(OF_PROCESS, info);
  }

  private void fields(String table, Map<String, String> info) {
    for (String line : table.lines().toList()) {
      String[] words = line.split(" ", 3);
      if (info.containsKey(words[0])) {
        out.family(words[1], words[2]).add(number(info, words[0]));
      }
    }
  }

  private void commands(Map<String, String> info, NavigableMap<Long, Long> callsByMicros) {
    double workSeconds = 0;
    for (Map.Entry<String, String> field : info.entrySet()) {
      if (field.getKey().startsWith("cmdstat_")) {
        String command = field.getKey().substring("cmdstat_".length());
        Map<String, String> stats = Statistics.fields(field.getValue(), ",", '=');
        double seconds = number(stats, "usec") / MICROS_PER_SECOND;
        workSeconds += seconds;
        out.family("commands_total", "Commands run.")
            .add(number(stats, "calls"), "command", command);
        out.family("command_seconds_total", "Time spent running commands.")
            .add(seconds, "command", command);
        out.family("command_errors_total", "Commands that failed or were refused.")
            .add(
                number(stats, "failed_calls") + number(stats, "rejected_calls"),
                "command",
                command);
      }
    }
    PrometheusText.Family durations =
        out.histogram(
            "command_duration_seconds", "How long commands ran, without waiting for the disk.");
    for (long micros = 1; micros <= LARGEST_BUCKET_MICROS; micros *= 2) {
      String bound = BigDecimal.valueOf(micros).movePointLeft(6).toPlainString();
      durations.addPart("_bucket", sum(callsByMicros.headMap(micros, true)), "le", bound);
    }
    durations.addPart("_bucket", sum(callsByMicros), "le", "+Inf");
    durations.addPart("_sum", workSeconds);
    durations.addPart("_count", sum(callsByMicros));
  }

  private void database(UserConnection caller, String db, String keyspace) {
    Map<String, String> keys = Statistics.fields(keyspace, ",", '=');
    out.family("keys", "Keys in a database.").add(number(keys, "keys"), "db", db);
    out.family("expiring_keys", "Keys with a deadline.").add(number(keys, "expires"), "db", db);
    // A cluster has one database and no SELECT. The connection starts in the first.
    if (!db.equals("0") && caller.send("SELECT", db).orNil().isNil()) {
      return;
    }
    List<Reply> own = Queues.names(caller, "COUNT", MAX_QUEUES + 1);
    List<Reply> ofBullMq = Queues.names(caller, "BULLMQ", "COUNT", MAX_QUEUES + 1);
    out.family("queues_truncated", "1 if the database has more queues than the metrics cover.")
        .add(Math.max(own.size(), ofBullMq.size()) > MAX_QUEUES ? 1 : 0, "db", db);
    for (Figures queue : Queues.read(caller, own.stream().limit(MAX_QUEUES).toList())) {
      String[] labels = counts("queue", queue, db);
      long oldestMillis = queue.number("oldest-created-at");
      out.family(
              "queue_oldest_waiting_job_age_seconds",
              "Time since the job that has waited longest was added; 0 if none waits.")
          .add(oldestMillis == 0 ? 0 : Math.max(0, nowMillis - oldestMillis) / 1000.0, labels);
      out.family("queue_unfinished_jobs", "Jobs that count against max-waiting.")
          .add((double) queue.number("unfinished"), labels);
      out.family("queue_halted_groups", "Groups that a failed job halts.")
          .add((double) queue.number("halted-groups"), labels);
      if (queue.has("max-waiting")) {
        out.family("queue_max_waiting_jobs", "Unfinished jobs at which producers are refused.")
            .add((double) queue.number("max-waiting"), labels);
      }
      for (String event : List.of("added", "completed", "failed", "cancelled")) {
        out.family("queue_jobs_" + event + "_total", "Jobs " + event + ".")
            .add((double) queue.number("total-" + event), labels);
      }
    }
    Queues.readBullMq(caller, ofBullMq.stream().limit(MAX_QUEUES).toList())
        .forEach(queue -> counts("bullmq", queue, db));
  }

  /** Returns the queue's labels. */
  private String[] counts(String kind, Figures queue, String db) {
    String name = PrometheusText.labelOf(queue.name().asBytes());
    queue
        .counts()
        .forEach(
            (state, count) ->
                out.family(kind + "_jobs", "Jobs in a state.")
                    .add(count.asDouble(), "db", db, "queue", name, "state", state));
    String[] labels = {"db", db, "queue", name};
    out.family(kind + "_paused", "1 while the queue is paused.")
        .add((double) queue.number("paused"), labels);
    return labels;
  }

  private static double number(Map<String, String> fields, String name) {
    return Double.parseDouble(fields.getOrDefault(name, "0"));
  }

  private static double sum(Map<Long, Long> calls) {
    return calls.values().stream().mapToDouble(Long::doubleValue).sum();
  }
}
