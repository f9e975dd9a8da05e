package dev.millrace.broker.internal.handler.admin;

import static dev.millrace.broker.internal.command.Flag.LOADING;
import static dev.millrace.broker.internal.command.Flag.STALE;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.broker.internal.acl.Denial;
import dev.millrace.broker.internal.acl.DenialLog;
import dev.millrace.broker.internal.bytes.Bytes;
import dev.millrace.broker.internal.command.Blocking;
import dev.millrace.broker.internal.command.Call;
import dev.millrace.broker.internal.command.Category;
import dev.millrace.broker.internal.command.Group;
import dev.millrace.broker.internal.config.Directives;
import dev.millrace.broker.internal.config.Host;
import dev.millrace.broker.internal.config.Version;
import dev.millrace.broker.internal.engine.Engine;
import dev.millrace.broker.internal.keyspace.Database;
import dev.millrace.broker.internal.keyspace.KeyspaceStats;
import dev.millrace.broker.internal.pubsub.Scope;
import dev.millrace.broker.internal.script.Scripting;
import dev.millrace.broker.internal.session.ClientDetails;
import dev.millrace.broker.internal.session.Session;
import dev.millrace.broker.internal.stats.Traffic;
import dev.millrace.broker.internal.tracking.Tracker;
import java.nio.file.Path;
import java.security.SecureRandom;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HexFormat;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** {@code INFO}. A figure that Millrace does not measure is left out. */
final class Info {
  private static final int RUN_ID_BYTES = 20;
  private static final int KEYS_SAMPLED_FOR_TTL = 100;

  private final Engine engine;
  private final @Nullable Host host;
  private final Scripting scripting;
  private final long startedNanos;
  private final Timings timings;
  private final DenialLog denials;
  private final List<Section> sections;
  private final Rate commandRate;
  private final Rate inputRate;
  private final Rate outputRate;
  private @Nullable String runId;
  private long connectionsAtReset;

  private record Section(String title, boolean isDefault, Consumer<InfoText> fields) {}

  Info(
      Engine engine,
      @Nullable Host host,
      Scripting scripting,
      Timings timings,
      Snapshots snapshots,
      HotKeyCommands hotKeys,
      DenialLog denials,
      long startedNanos) {
    this.scripting = scripting;
    this.engine = engine;
    this.host = host;
    this.timings = timings;
    this.denials = denials;
    this.startedNanos = startedNanos;
    commandRate = new Rate(engine.clock());
    inputRate = new Rate(engine.clock());
    outputRate = new Rate(engine.clock());
    sections =
        List.of(
            new Section("Server", true, this::server),
            new Section("Clients", true, this::clients),
            new Section("Memory", true, this::memory),
            new Section("Persistence", true, snapshots::writeInfo),
            new Section("Stats", true, this::stats),
            new Section("Replication", true, out -> Roles.writeInfo(engine, out)),
            new Section("CPU", true, ProcessFigures::writeCpu),
            new Section("Hotkeys", true, hotKeys::writeInfo),
            new Section("Modules", true, out -> {}),
            new Section("Commandstats", false, timings::writeCommandStats),
            new Section("Errorstats", true, this::errorStats),
            new Section("Latencystats", false, timings::writePercentiles),
            new Section(
                "Cluster", true, out -> out.add("cluster_enabled", engine.isCluster() ? 1 : 0)),
            new Section("Keyspace", true, this::keyspace));
  }

  void install() {
    engine
        .commands()
        .family(Group.SERVER)
        .add("INFO", -1, this::info)
        .syntax("[section...]")
        .summary("Gives facts and statistics about the server.")
        .flags(LOADING, STALE)
        .categories(Category.DANGEROUS);
  }

  void resetStatistics() {
    engine.stats().reset();
    engine.keyspace().stats().reset();
    scripting.resetStatistics();
    engine.traffic().reset();
    timings.reset();
    denials.resetCounts();
    List.of(commandRate, inputRate, outputRate).forEach(rate -> rate.restart(0));
    connectionsAtReset = engine.sessions().totalOpened();
  }

  private void info(Call call) {
    Set<String> asked = call.argsFrom(1).stream().map(Names::lowerCase).collect(Collectors.toSet());
    boolean all = asked.contains("all") || asked.contains("everything");
    boolean defaults = asked.isEmpty() || asked.contains("default");
    InfoText out = new InfoText();
    for (Section section : sections) {
      if (all
          || (defaults && section.isDefault())
          || asked.contains(section.title().toLowerCase(Locale.ROOT))) {
        out.heading(section.title());
        section.fields().accept(out);
      }
    }
    Names.writeText(call.reply(), out.toString());
  }

  private void server(InfoText out) {
    Duration uptime = Duration.ofNanos(engine.clock().monotonicNanos() - startedNanos);
    Path configFile = host == null ? null : host.configFile();
    out.add("redis_version", Version.REDIS);
    out.add("millrace_version", Version.MILLRACE);
    out.add("redis_mode", Names.mode(engine.isCluster()));
    out.add(
        "os",
        Stream.of("os.name", "os.version", "os.arch")
            .map(System::getProperty)
            .collect(Collectors.joining(" ")));
    out.add("arch_bits", System.getProperty("sun.arch.data.model", "64"));
    out.add("java_version", Runtime.version());
    out.add("process_id", ProcessHandle.current().pid());
    out.add("process_supervised", engine.settings().isSupervisedBySystemd() ? "systemd" : "no");
    out.add("run_id", runId());
    out.add("tcp_port", engine.settings().port());
    out.add("server_time_usec", engine.clock().wallMicros());
    out.add("uptime_in_seconds", uptime.toSeconds());
    out.add("uptime_in_days", uptime.toDays());
    out.add(
        "config_file", configFile == null ? "" : Bytes.text(configFile.toString().getBytes(UTF_8)));
  }

  // This avoids the engine's generator, since a seeded broker must still look new after a restart.
  private String runId() {
    if (runId == null) {
      byte[] bytes = new byte[RUN_ID_BYTES];
      new SecureRandom().nextBytes(bytes);
      runId = HexFormat.of().formatHex(bytes);
    }
    return runId;
  }

  private void clients(InfoText out) {
    Collection<Session> sessions = engine.sessions().listed();
    out.add("connected_clients", sessions.size());
    out.add("maxclients", engine.settings().maxClients());
    // Redis gives the largest of the last few seconds, and Millrace that of this moment.
    List<ClientDetails> details =
        sessions.stream().map(session -> session.client().details()).toList();
    out.add(
        "client_recent_max_input_buffer",
        details.stream().mapToLong(ClientDetails::inputBytes).max().orElse(0));
    out.add(
        "client_recent_max_output_buffer",
        details.stream().mapToLong(ClientDetails::outputBytes).max().orElse(0));
    out.add("clients_in_timeout_table", engine.blocked().countTimed());
    if (engine.journal().replication() == null) {
      out.add("cluster_connections", 0);
    }
    out.add("blocked_clients", sessions.stream().filter(Session::isBlocked).count());
    out.add(
        "tracking_clients",
        sessions.stream().filter(session -> Tracker.of(session) != null).count());
    out.add("pubsub_clients", sessions.stream().filter(Session::isSubscribed).count());
    out.add(
        "watching_clients",
        sessions.stream().filter(session -> session.watchedKeyCount() > 0).count());
    out.add("total_blocking_keys", engine.blocked().countKeys(mode -> true));
    out.add(
        "total_blocking_keys_on_nokey",
        engine.blocked().countKeys(mode -> mode == Blocking.Mode.OBSERVING_LOSS));
    out.add("total_watched_keys", engine.watches().keyCount());
  }

  private void memory(InfoText out) {
    long usedBytes = engine.memory().usedBytes();
    long peakBytes = engine.memory().peakBytes();
    out.addBytes("used_memory", usedBytes);
    out.addBytes("used_memory_peak", peakBytes);
    out.add(
        "used_memory_peak_perc",
        InfoText.decimal(100.0 * usedBytes / Math.max(1, peakBytes), 2) + "%");
    out.add("used_memory_dataset", engine.keyspace().heapBytes());
    out.add("used_memory_overhead", usedBytes - engine.keyspace().heapBytes());
    out.add("used_memory_scripts_eval", scripting.scriptBytes());
    out.add("used_memory_functions", scripting.functionBytes());
    out.addBytes("used_memory_scripts", scripting.scriptBytes() + scripting.functionBytes());
    out.add("used_memory_spillable", engine.memory().spillableBytes());
    out.addBytes("spilled_data", engine.keyspace().coldData().diskBytes());
    out.add("number_of_cached_scripts", scripting.scriptCount());
    out.add("number_of_functions", scripting.functionCount());
    out.add("number_of_libraries", scripting.libraryCount());
    ProcessFigures.writeMemory(out);
    // All of used_memory counts for eviction, and a deleted value stops counting at once.
    out.addZeros("mem_not_counted_for_evict lazyfree_pending_objects lazyfreed_objects");
    out.addZeros("active_defrag_running");
    if (engine.journal().replication() == null) {
      out.addZeros("mem_clients_slaves mem_replication_backlog mem_total_replication_buffers");
    }
    out.addBytes("maxmemory", engine.settings().dataLimitBytes());
    out.add("maxmemory_policy", engine.settings().get(Directives.MAXMEMORY_POLICY));
    out.add("mem_clients_normal", engine.clientMemory().totalBytes());
    String refusal =
        engine.writeRefusal() != null ? engine.writeRefusal() : engine.memory().producerRefusal();
    out.addFlag("accepting_producers", refusal == null);
    if (refusal != null) {
      out.add("producer_error", refusal);
    }
  }

  private void stats(InfoText out) {
    KeyspaceStats keys = engine.keyspace().stats();
    out.add("total_connections_received", engine.sessions().totalOpened() - connectionsAtReset);
    long calls = engine.stats().totalCalls();
    out.add("total_commands_processed", calls);
    out.add("instantaneous_ops_per_sec", commandRate.perSecond(calls));
    out.add(
        "instantaneous_input_kbps",
        kilobytesPerSecond(inputRate, Traffic.Counter.TOTAL_NET_INPUT_BYTES));
    out.add(
        "instantaneous_output_kbps",
        kilobytesPerSecond(outputRate, Traffic.Counter.TOTAL_NET_OUTPUT_BYTES));
    for (Traffic.Counter counter : Traffic.Counter.values()) {
      out.add(Names.of(counter), engine.traffic().count(counter).sum());
    }
    for (Denial.Reason reason : Denial.Reason.values()) {
      out.add(reason.counterName, denials.count(reason));
    }
    out.add("total_error_replies", engine.stats().errorCount());
    out.add("expired_subkeys", keys.expiredFields());
    out.add("expired_subkeys_active", keys.fieldsExpiredByTimers());
    out.add("expired_keys", keys.expiredKeys());
    out.add("expired_keys_active", keys.keysExpiredByTimers());
    out.add("set_aside_items", engine.keyspace().quarantine().size(engine.keyspace()));
    out.add("evicted_keys", keys.evictedKeys());
    out.add("evicted_scripts", scripting.evictedScripts());
    out.add("keyspace_hits", keys.hits());
    out.add("keyspace_misses", keys.misses());
    out.add("pubsub_channels", engine.pubSub().topicCount(Scope.CHANNEL));
    out.add("pubsub_patterns", engine.pubSub().topicCount(Scope.PATTERN));
    out.add("pubsubshard_channels", engine.pubSub().topicCount(Scope.SHARD));
    // Each MIGRATE closes its socket, so none is cached.
    out.add("migrate_cached_sockets", 0);
    out.add("tracking_total_keys", engine.tracking().keyCount());
    out.add("tracking_total_items", engine.tracking().itemCount());
    out.add("tracking_total_prefixes", engine.tracking().prefixCount());
    timings.writeSlowCommands(out);
    out.addZeros("total_forks latest_fork_usec slave_expires_tracked_keys");
    out.addZeros(
        "active_defrag_hits active_defrag_misses active_defrag_key_hits active_defrag_key_misses");
    if (engine.journal().replication() == null) {
      out.addZeros("sync_full sync_partial_ok sync_partial_err");
    }
  }

  private String kilobytesPerSecond(Rate rate, Traffic.Counter bytes) {
    return InfoText.decimal(rate.perSecond(engine.traffic().count(bytes).sum()) / 1024.0, 2);
  }

  private void errorStats(InfoText out) {
    engine
        .stats()
        .errorsByCode()
        .forEach((code, count) -> out.add("errorstat_" + code, "count=" + count));
  }

  private void keyspace(InfoText out) {
    for (int index = 0; index < engine.keyspace().databaseCount(); index++) {
      Database database = engine.keyspace().database(index);
      if (database.size() > 0) {
        out.add(
            "db" + index,
            "keys="
                + database.size()
                + ",expires="
                + database.expiringKeys()
                + ",avg_ttl="
                + meanTtlMillis(database)
                + ",subexpiry="
                + database.hashesWithDeadlines());
      }
    }
  }

  /** As on Redis, an estimate from a sample, and zero if the sample has no expiring key. */
  private long meanTtlMillis(Database database) {
    List<byte[]> sample = new ArrayList<>();
    database.keys().scan(0, KEYS_SAMPLED_FOR_TTL, sample::add);
    long nowMillis = engine.keyspace().stepClock().nowMillis();
    return (long)
        sample.stream()
            .mapToDouble(key -> database.expiresAtMillis(key) - nowMillis)
            .filter(ttl -> ttl > 0)
            .average()
            .orElse(0);
  }
}
