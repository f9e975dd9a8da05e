package dev.millrace.broker.internal.config;

import static dev.millrace.broker.internal.config.Setting.Use.DEFAULT_ONLY;
import static dev.millrace.broker.internal.config.Setting.Use.NO_EFFECT;
import static dev.millrace.broker.internal.config.Syntax.BYTES;
import static dev.millrace.broker.internal.config.Syntax.COUNT;
import static dev.millrace.broker.internal.config.Syntax.LARGE_COUNT;
import static dev.millrace.broker.internal.config.Syntax.TEXT;
import static dev.millrace.broker.internal.config.Syntax.WORDS;
import static dev.millrace.broker.internal.config.Syntax.YES_OR_NO;
import static dev.millrace.broker.internal.config.Syntax.oneOf;

import java.util.ArrayList;
import java.util.List;

/**
 * Redis's and Valkey's settings for things that Millrace lacks. Each line of a table is {@code
 * name=default}, with any aliases after the name. The switch of a missing feature accepts only its
 * default; the feature's other settings then do no harm.
 */
final class ForeignDirectives {
  private static final Syntax<Long> SIGNED = Syntax.integer(Integer.MIN_VALUE, Integer.MAX_VALUE);

  private final List<Setting<?>> settings = new ArrayList<>();

  private ForeignDirectives() {}

  static List<Setting<?>> all() {
    ForeignDirectives table = new ForeignDirectives();
    table.unsupportedFeatures();
    table.encodings();
    table.memory();
    table.files();
    table.process();
    table.replication();
    table.cluster();
    table.tls();
    table.valkey();
    table.retiredAndHidden();
    return table.settings;
  }

  private void unsupportedFeatures() {
    add(DEFAULT_ONLY, COUNT, "min-replicas-to-write min-slaves-to-write=0");
    add(DEFAULT_ONLY, YES_OR_NO, "syslog-enabled=no");
    add(DEFAULT_ONLY, YES_OR_NO, "import-mode=no");
    add(DEFAULT_ONLY, COUNT, "cluster-databases=1\nrdma-port=0\ntls-auto-reload-interval=0");
    add(DEFAULT_ONLY, TEXT, "unixsocketgroup=");
  }

  private void encodings() {
    add(
        NO_EFFECT,
        LARGE_COUNT,
        """
        hash-max-listpack-entries hash-max-ziplist-entries=512
        set-max-intset-entries=512
        set-max-listpack-entries=128
        set-max-listpack-value=64
        zset-max-listpack-entries zset-max-ziplist-entries=128
        list-compress-depth=0
        array-slice-size=4096
        array-sparse-kmax=10
        array-sparse-kmin=5
        """);
    add(
        NO_EFFECT,
        BYTES,
        """
        hash-max-listpack-value hash-max-ziplist-value=64
        zset-max-listpack-value zset-max-ziplist-value=64
        """);
    add(NO_EFFECT, SIGNED, "list-max-listpack-size list-max-ziplist-size=-2");
  }

  private void memory() {
    add(
        NO_EFFECT,
        YES_OR_NO,
        """
        activedefrag=no
        activerehashing=yes
        disable-thp=yes
        jemalloc-bg-thread=yes
        key-memory-histograms=no
        lazyfree-lazy-eviction=no
        lazyfree-lazy-expire=no
        lazyfree-lazy-server-del=no
        lazyfree-lazy-user-del=no
        lazyfree-lazy-user-flush=no
        """);
    add(
        NO_EFFECT,
        LARGE_COUNT,
        """
        active-defrag-cycle-max=25
        active-defrag-cycle-min=1
        active-defrag-max-scan-fields=1000
        active-defrag-threshold-lower=10
        active-defrag-threshold-upper=100
        active-expire-effort=1
        maxmemory-eviction-tenacity=10
        """);
    add(NO_EFFECT, BYTES, "active-defrag-ignore-bytes=100mb");
  }

  private void files() {
    add(
        NO_EFFECT,
        YES_OR_NO,
        """
        aof-load-truncated=yes
        aof-rewrite-incremental-fsync=yes
        aof-timestamp-enabled=no
        aof-use-rdb-preamble=yes
        no-appendfsync-on-rewrite=no
        rdb-del-sync-files=no
        rdb-save-incremental-fsync=yes
        rdbchecksum=yes
        rdbcompression=yes
        stop-writes-on-bgsave-error=yes
        """);
    add(NO_EFFECT, BYTES, "aof-load-corrupt-tail-max-size=0");
    add(NO_EFFECT, oneOf("no", "yes", "clients"), "sanitize-dump-payload=no");
  }

  private void process() {
    add(
        NO_EFFECT,
        YES_OR_NO,
        """
        always-show-logo=no
        crash-log-enabled=yes
        crash-memcheck-enabled=yes
        dynamic-hz=yes
        hide-user-data-from-log=no
        io-threads-do-reads=no
        set-proc-title=yes
        vset-force-single-threaded-execution=no
        """);
    add(
        NO_EFFECT,
        LARGE_COUNT,
        """
        hz=10
        lookahead=16
        max-new-connections-per-cycle=10
        shutdown-timeout=10
        socket-mark-id=0
        """);
    add(
        NO_EFFECT,
        TEXT,
        """
        aof-rewrite-cpulist aof_rewrite_cpulist=
        bgsave-cpulist bgsave_cpulist=
        bind-source-addr=
        bio-cpulist bio_cpulist=
        enable-module-command=no
        locale-collate=
        oom-score-adj=no
        proc-title-template={title} {listen-addr} {server-mode}
        server-cpulist server_cpulist=
        syslog-facility=local0
        syslog-ident=redis
        """);
    add(
        NO_EFFECT,
        WORDS,
        """
        ignore-warnings=
        oom-score-adj-values=0 200 800
        shutdown-on-sigint=default
        shutdown-on-sigterm=default
        """);
  }

  private void replication() {
    add(
        NO_EFFECT,
        YES_OR_NO,
        """
        repl-disable-tcp-nodelay=no
        repl-diskless-sync=yes
        replica-announced=yes
        replica-ignore-disk-write-errors=no
        replica-ignore-maxmemory slave-ignore-maxmemory=yes
        replica-lazy-flush slave-lazy-flush=no
        replica-read-only slave-read-only=yes
        replica-serve-stale-data slave-serve-stale-data=yes
        """);
    add(
        NO_EFFECT,
        LARGE_COUNT,
        """
        min-replicas-max-lag min-slaves-max-lag=10
        repl-backlog-ttl=3600
        repl-diskless-sync-delay=5
        repl-diskless-sync-max-replicas=0
        repl-ping-replica-period repl-ping-slave-period=10
        replica-announce-port slave-announce-port=0
        replica-priority slave-priority=100
        """);
    add(NO_EFFECT, BYTES, "repl-backlog-size=1mb\nreplica-full-sync-buffer-limit=0");
    add(
        NO_EFFECT,
        TEXT,
        """
        propagation-error-behavior=ignore
        repl-diskless-load=disabled
        replica-announce-ip slave-announce-ip=
        """);
  }

  private void cluster() {
    add(
        NO_EFFECT,
        YES_OR_NO,
        """
        cluster-allow-pubsubshard-when-down=yes
        cluster-allow-reads-when-down=no
        cluster-allow-replica-migration=yes
        cluster-replica-no-failover cluster-slave-no-failover=no
        cluster-require-full-coverage=yes
        """);
    add(
        NO_EFFECT,
        LARGE_COUNT,
        """
        cluster-announce-bus-port=0
        cluster-announce-port=0
        cluster-announce-tls-port=0
        cluster-compatibility-sample-ratio=0
        cluster-migration-barrier=1
        cluster-node-timeout=15000
        cluster-replica-validity-factor cluster-slave-validity-factor=10
        cluster-slot-migration-write-pause-timeout=10000
        """);
    add(
        NO_EFFECT,
        BYTES,
        "cluster-link-sendbuf-limit=0\ncluster-slot-migration-handoff-max-lag-bytes=1mb");
    add(
        NO_EFFECT,
        TEXT,
        """
        cluster-announce-hostname=
        cluster-announce-human-nodename=
        cluster-config-file=nodes.conf
        cluster-preferred-endpoint-type=ip
        """);
    add(NO_EFFECT, WORDS, "cluster-slot-stats-enabled=no");
  }

  private void tls() {
    add(
        NO_EFFECT,
        YES_OR_NO,
        """
        tls-cluster=no
        tls-session-caching=yes
        """);
    add(
        NO_EFFECT,
        LARGE_COUNT,
        """
        max-new-tls-connections-per-cycle=1
        tls-session-cache-size=20480
        tls-session-cache-timeout=300
        """);
    add(
        NO_EFFECT,
        TEXT,
        """
        tls-dh-params-file=
        """);
  }

  private void valkey() {
    add(
        NO_EFFECT,
        YES_OR_NO,
        """
        dual-channel-replication-enabled=no
        extended-redis-compatibility=no
        mptcp=no
        repl-mptcp=no
        """);
    add(
        NO_EFFECT,
        LARGE_COUNT,
        """
        active-defrag-cycle-us=500
        cluster-announce-client-port=0
        cluster-announce-client-tls-port=0
        cluster-blacklist-ttl=60
        cluster-manual-failover-timeout=5000
        cluster-slot-migration-log-max-len=1000
        commandlog-large-reply-max-len=128
        commandlog-large-request-max-len=128
        prefetch-batch-max-size=16
        """);
    add(
        NO_EFFECT,
        TEXT,
        """
        availability-zone=
        cluster-announce-client-ipv4=
        cluster-announce-client-ipv6=
        cluster-config-save-behavior=sync
        commandlog-reply-larger-than=1048576
        commandlog-request-larger-than=1048576
        hash-seed=
        log-format=legacy
        log-timestamp-format=legacy
        rdb-version-check=strict
        rdma-completion-vector=-1
        rdma-rx-size=1048576
        slot-migration-max-failover-repl-bytes=0
        """);
    add(NO_EFFECT, WORDS, "rdma-bind=");
  }

  /** Redis and Valkey accept these in a file, though {@code CONFIG GET *} does not list them. */
  private void retiredAndHidden() {
    add(
        NO_EFFECT,
        TEXT,
        """
        events-per-io-thread=2
        key-load-delay=0
        list-max-ziplist-entries=512
        list-max-ziplist-value=64
        loading-process-events-interval-bytes=2097152
        lua-replicate-commands=yes
        rdb-key-save-delay=0
        use-exit-on-panic=no
        watchdog-period=0
        """);
  }

  private void add(Setting.Use use, Syntax<?> syntax, String table) {
    for (String line : table.lines().toList()) {
      int equals = line.indexOf('=');
      settings.add(
          new Setting<>(line.substring(0, equals), use, syntax, line.substring(equals + 1)));
    }
  }
}
