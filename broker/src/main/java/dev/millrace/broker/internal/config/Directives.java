package dev.millrace.broker.internal.config;

import static dev.millrace.broker.internal.config.Setting.Use.AT_START;
import static dev.millrace.broker.internal.config.Setting.Use.LIVE;
import static dev.millrace.broker.internal.config.Syntax.BYTES;
import static dev.millrace.broker.internal.config.Syntax.COUNT;
import static dev.millrace.broker.internal.config.Syntax.LARGE_COUNT;
import static dev.millrace.broker.internal.config.Syntax.TEXT;
import static dev.millrace.broker.internal.config.Syntax.YES_OR_NO;
import static dev.millrace.broker.internal.config.Syntax.integer;
import static dev.millrace.broker.internal.config.Syntax.oneOf;

import dev.millrace.broker.internal.bytes.Bytes;
import dev.millrace.broker.internal.bytes.Doubles;
import dev.millrace.broker.internal.keyspace.Keyspace;
import dev.millrace.broker.internal.pubsub.NotifyFlag;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Every setting. Those that take effect are declared here. */
public final class Directives {
  public static final int MAX_STREAM_IDMP_DURATION = 86_400;
  public static final int MAX_STREAM_IDMP_MAXSIZE = 10_000;

  private static final long MEBIBYTE = 1 << 20;
  private static final Syntax<String> GATE = oneOf("no", "yes", "local");

  public static final Setting<Long> PORT =
      new Setting<>("port", AT_START, integer(0, 65535), "6379");
  public static final Setting<List<BindAddress>> BIND =
      new Setting<>("bind", AT_START, BindAddress.LIST, "127.0.0.1 -::1");
  public static final Setting<String> DASHBOARD_PORT =
      new Setting<>(
          "dashboard-port", AT_START, Syntax.of(Directives::portOrNo, text -> text), "no");
  public static final Setting<List<BindAddress>> DASHBOARD_BIND =
      new Setting<>("dashboard-bind", AT_START, BindAddress.LIST, "127.0.0.1 -::1");
  public static final Setting<List<String>> DASHBOARD_HOSTS =
      new Setting<>(
          "dashboard-hosts",
          LIVE,
          Syntax.list(Syntax::words, words -> String.join(" ", words)),
          "");
  public static final Setting<Boolean> PROTECTED_MODE =
      new Setting<>("protected-mode", LIVE, YES_OR_NO, "yes");
  public static final Setting<String> REQUIREPASS = new Setting<>("requirepass", LIVE, TEXT, "");

  /** Each is a name and its rules, quoted as in a file. {@code CONFIG} does not know this one. */
  public static final Setting<List<String>> USER =
      new Setting<>("user", AT_START, new Syntax<>(Directives::addUser, users -> "", true), "");

  /** {@code CONFIG} does not know this one either, since a new name may be a secret. */
  public static final Setting<List<Renaming>> RENAME_COMMAND =
      new Setting<>("rename-command", AT_START, Renaming.LIST, "");

  public static final Setting<String> ACLFILE = new Setting<>("aclfile", AT_START, TEXT, "");
  public static final Setting<String> ACL_PUBSUB_DEFAULT =
      new Setting<>(
          "acl-pubsub-default", LIVE, oneOf("allchannels", "resetchannels"), "resetchannels");
  public static final Setting<Long> ACLLOG_MAX_LEN =
      new Setting<>("acllog-max-len", LIVE, LARGE_COUNT, "128");
  public static final Setting<String> UNIXSOCKET = new Setting<>("unixsocket", AT_START, TEXT, "");
  public static final Setting<Integer> UNIXSOCKETPERM =
      new Setting<>(
          "unixsocketperm", AT_START, Syntax.of(Directives::fileMode, Integer::toOctalString), "0");
  public static final Setting<Long> MAXCLIENTS =
      new Setting<>("maxclients", LIVE, integer(1, 0xFFFF_FFFFL), "10000");
  public static final Setting<Long> TIMEOUT = new Setting<>("timeout", LIVE, COUNT, "0");
  public static final Setting<Long> TCP_KEEPALIVE =
      new Setting<>("tcp-keepalive", LIVE, COUNT, "300");
  public static final Setting<Long> TCP_BACKLOG =
      new Setting<>("tcp-backlog", AT_START, COUNT, "511");
  public static final Setting<Long> IO_THREADS =
      new Setting<>("io-threads", AT_START, integer(1, 128), "1");
  public static final Setting<Long> PROTO_MAX_BULK_LEN =
      new Setting<>("proto-max-bulk-len", LIVE, Syntax.bytes(MEBIBYTE), "512mb");
  public static final Setting<Long> CLIENT_QUERY_BUFFER_LIMIT =
      new Setting<>("client-query-buffer-limit", LIVE, Syntax.bytes(MEBIBYTE), "1gb");
  static final Setting<OutputLimits> CLIENT_OUTPUT_BUFFER_LIMIT =
      new Setting<>(
          "client-output-buffer-limit",
          LIVE,
          OutputLimits.SYNTAX,
          "normal 0 0 0 replica 256mb 64mb 60 pubsub 32mb 8mb 60");

  public static final Setting<Long> MAXMEMORY = new Setting<>("maxmemory", LIVE, BYTES, "0");
  public static final Setting<String> MAXMEMORY_POLICY =
      new Setting<>(
          "maxmemory-policy",
          LIVE,
          oneOf(
              "volatile-lru",
              "volatile-lfu",
              "volatile-random",
              "volatile-ttl",
              "volatile-lrm",
              "allkeys-lru",
              "allkeys-lfu",
              "allkeys-random",
              "allkeys-lrm",
              "noeviction"),
          "noeviction");
  public static final Setting<Long> MAXMEMORY_SAMPLES =
      new Setting<>("maxmemory-samples", LIVE, integer(1, 64), "5");
  public static final Setting<Long> LFU_LOG_FACTOR =
      new Setting<>("lfu-log-factor", LIVE, COUNT, "10");
  public static final Setting<Long> LFU_DECAY_TIME =
      new Setting<>("lfu-decay-time", LIVE, COUNT, "1");
  public static final Setting<Boolean> TRACK_IDLE_TIME =
      new Setting<>("track-idle-time", LIVE, YES_OR_NO, "no");
  public static final Setting<String> SPILL_TO_DISK =
      new Setting<>("spill-to-disk", AT_START, oneOf("yes", "no", "always"), "yes");
  public static final Setting<Long> MAXDISK = new Setting<>("maxdisk", LIVE, BYTES, "0");
  static final Setting<ClientsLimit> MAXMEMORY_CLIENTS =
      new Setting<>("maxmemory-clients", LIVE, ClientsLimit.SYNTAX, "0");

  /** The letters as they were given, because Redis's way of showing them drops some. */
  public static final Setting<String> NOTIFY_KEYSPACE_EVENTS =
      new Setting<>(
          "notify-keyspace-events",
          LIVE,
          Syntax.of(Directives::eventLetters, text -> NotifyFlag.format(NotifyFlag.parse(text))),
          "");

  public static final Setting<Boolean> APPENDONLY =
      new Setting<>("appendonly", LIVE, YES_OR_NO, "yes");
  public static final Setting<String> APPENDFSYNC =
      new Setting<>("appendfsync", LIVE, oneOf("everysec", "always", "no"), "always");
  public static final Setting<String> SAVE =
      new Setting<>(
          "save",
          LIVE,
          Syntax.list(Directives::savePoints, text -> text),
          "3600 1 300 100 60 10000");
  public static final Setting<String> DIR = new Setting<>("dir", AT_START, TEXT, "./millrace-data");
  public static final Setting<Long> AUTO_AOF_REWRITE_PERCENTAGE =
      new Setting<>("auto-aof-rewrite-percentage", LIVE, COUNT, "100");
  public static final Setting<Long> AUTO_AOF_REWRITE_MIN_SIZE =
      new Setting<>("auto-aof-rewrite-min-size", LIVE, BYTES, "64mb");
  public static final Setting<Long> DATABASES =
      new Setting<>("databases", AT_START, integer(1, Keyspace.MAX_DATABASES), "16");
  public static final Setting<Boolean> CLUSTER_ENABLED =
      new Setting<>("cluster-enabled", AT_START, YES_OR_NO, "no");
  public static final Setting<Long> CLUSTER_PORT =
      new Setting<>("cluster-port", AT_START, integer(0, 65535), "0");
  public static final Setting<String> CLUSTER_ANNOUNCE_IP =
      new Setting<>("cluster-announce-ip", AT_START, TEXT, "");
  public static final Setting<String> CLUSTER_KEY_FILE =
      new Setting<>("cluster-key-file", AT_START, TEXT, "cluster.key");
  public static final Setting<Long> BUSY_REPLY_THRESHOLD =
      new Setting<>("busy-reply-threshold lua-time-limit", LIVE, LARGE_COUNT, "5000");
  public static final Setting<Long> STREAM_NODE_MAX_ENTRIES =
      new Setting<>("stream-node-max-entries", LIVE, LARGE_COUNT, "100");
  public static final Setting<Long> HLL_SPARSE_MAX_BYTES =
      new Setting<>("hll-sparse-max-bytes", LIVE, BYTES, "3000");
  public static final Setting<Long> STREAM_NODE_MAX_BYTES =
      new Setting<>("stream-node-max-bytes", LIVE, BYTES, "4096");
  public static final Setting<Long> STREAM_IDMP_DURATION =
      new Setting<>("stream-idmp-duration", LIVE, integer(1, MAX_STREAM_IDMP_DURATION), "100");
  public static final Setting<Long> STREAM_IDMP_MAXSIZE =
      new Setting<>("stream-idmp-maxsize", LIVE, integer(1, MAX_STREAM_IDMP_MAXSIZE), "100");
  public static final Setting<String> LOGFILE = new Setting<>("logfile", AT_START, TEXT, "");
  public static final Setting<String> LOGLEVEL =
      new Setting<>(
          "loglevel",
          AT_START,
          oneOf("debug", "verbose", "notice", "warning", "nothing"),
          "notice");
  public static final Setting<String> PIDFILE = new Setting<>("pidfile", AT_START, TEXT, "");
  public static final Setting<Boolean> DAEMONIZE =
      new Setting<>("daemonize", AT_START, YES_OR_NO, "no");
  public static final Setting<String> SUPERVISED =
      new Setting<>("supervised", AT_START, oneOf("upstart", "systemd", "auto", "no"), "no");

  /** The names of the modules that were asked for. None is loaded. */
  public static final Setting<List<String>> LOADMODULE =
      new Setting<>("loadmodule", AT_START, BundledModules.LIST, "");

  public static final Setting<String> ENABLE_DEBUG_COMMAND =
      new Setting<>("enable-debug-command", AT_START, GATE, "no");
  public static final Setting<String> ENABLE_PROTECTED_CONFIGS =
      new Setting<>("enable-protected-configs", AT_START, GATE, "no");
  public static final Setting<String> DBFILENAME =
      new Setting<>("dbfilename", AT_START, TEXT, "dump.rdb");
  public static final Setting<String> APPENDDIRNAME =
      new Setting<>("appenddirname", AT_START, TEXT, "appendonlydir");
  public static final Setting<String> APPENDFILENAME =
      new Setting<>("appendfilename", AT_START, TEXT, "appendonly.aof");
  public static final Setting<String> RDB_EXPORT_FORMAT =
      new Setting<>("rdb-export-format", LIVE, oneOf("redis", "valkey", "millrace"), "redis");
  public static final Setting<Boolean> RDB_EXPORT_OMIT_QUEUES =
      new Setting<>("rdb-export-omit-queues", LIVE, YES_OR_NO, "no");
  public static final Setting<Long> SLOWLOG_LOG_SLOWER_THAN =
      new Setting<>(
          "slowlog-log-slower-than commandlog-execution-slower-than",
          LIVE,
          integer(-1, Long.MAX_VALUE),
          "10000");
  public static final Setting<Long> SLOWLOG_MAX_LEN =
      new Setting<>("slowlog-max-len commandlog-slow-execution-max-len", LIVE, LARGE_COUNT, "128");
  public static final Setting<Long> SLOWLOG_ENTRY_MAX_ARGC =
      new Setting<>("slowlog-entry-max-argc", LIVE, integer(2, Integer.MAX_VALUE), "32");
  public static final Setting<Long> SLOWLOG_ENTRY_MAX_STRING_LEN =
      new Setting<>("slowlog-entry-max-string-len", LIVE, integer(1, Long.MAX_VALUE), "128");
  public static final Setting<Long> LATENCY_MONITOR_THRESHOLD =
      new Setting<>("latency-monitor-threshold", LIVE, LARGE_COUNT, "0");

  public static final Setting<Long> TRACKING_TABLE_MAX_KEYS =
      new Setting<>("tracking-table-max-keys", LIVE, LARGE_COUNT, "1000000");

  public static final Setting<Boolean> LATENCY_TRACKING =
      new Setting<>("latency-tracking", LIVE, YES_OR_NO, "yes");
  public static final Setting<List<String>> LATENCY_PERCENTILES =
      new Setting<>(
          "latency-tracking-info-percentiles",
          LIVE,
          Syntax.list(
              text -> Syntax.words(text).stream().map(Directives::percentile).toList(),
              words -> String.join(" ", words)),
          "50 99 99.9");

  private static final List<Setting<?>> ALL =
      Stream.concat(
              Stream.<Setting<?>>of(
                  PORT,
                  BIND,
                  DASHBOARD_PORT,
                  DASHBOARD_BIND,
                  DASHBOARD_HOSTS,
                  PROTECTED_MODE,
                  REQUIREPASS,
                  USER,
                  RENAME_COMMAND,
                  ACLFILE,
                  ACL_PUBSUB_DEFAULT,
                  ACLLOG_MAX_LEN,
                  UNIXSOCKET,
                  UNIXSOCKETPERM,
                  MAXCLIENTS,
                  TIMEOUT,
                  TCP_KEEPALIVE,
                  TCP_BACKLOG,
                  IO_THREADS,
                  PROTO_MAX_BULK_LEN,
                  CLIENT_QUERY_BUFFER_LIMIT,
                  CLIENT_OUTPUT_BUFFER_LIMIT,
                  MAXMEMORY,
                  MAXMEMORY_POLICY,
                  MAXMEMORY_SAMPLES,
                  LFU_LOG_FACTOR,
                  LFU_DECAY_TIME,
                  TRACK_IDLE_TIME,
                  SPILL_TO_DISK,
                  MAXDISK,
                  MAXMEMORY_CLIENTS,
                  NOTIFY_KEYSPACE_EVENTS,
                  APPENDONLY,
                  APPENDFSYNC,
                  SAVE,
                  DIR,
                  AUTO_AOF_REWRITE_PERCENTAGE,
                  AUTO_AOF_REWRITE_MIN_SIZE,
                  DATABASES,
                  CLUSTER_ENABLED,
                  CLUSTER_PORT,
                  CLUSTER_ANNOUNCE_IP,
                  CLUSTER_KEY_FILE,
                  BUSY_REPLY_THRESHOLD,
                  STREAM_NODE_MAX_ENTRIES,
                  STREAM_NODE_MAX_BYTES,
                  HLL_SPARSE_MAX_BYTES,
                  STREAM_IDMP_DURATION,
                  STREAM_IDMP_MAXSIZE,
                  LOGFILE,
                  LOGLEVEL,
                  PIDFILE,
                  DAEMONIZE,
                  SUPERVISED,
                  LOADMODULE,
                  ENABLE_DEBUG_COMMAND,
                  ENABLE_PROTECTED_CONFIGS,
                  DBFILENAME,
                  APPENDDIRNAME,
                  APPENDFILENAME,
                  RDB_EXPORT_FORMAT,
                  RDB_EXPORT_OMIT_QUEUES,
                  SLOWLOG_LOG_SLOWER_THAN,
                  SLOWLOG_MAX_LEN,
                  SLOWLOG_ENTRY_MAX_ARGC,
                  SLOWLOG_ENTRY_MAX_STRING_LEN,
                  LATENCY_MONITOR_THRESHOLD,
                  TRACKING_TABLE_MAX_KEYS,
                  LATENCY_TRACKING,
                  LATENCY_PERCENTILES),
              Stream.of(TlsDirectives.ALL, PrimaryDirectives.ALL, ForeignDirectives.all())
                  .flatMap(List::stream))
          .toList();

  private static final Map<String, Setting<?>> BY_NAME =
      ALL.stream()
          .flatMap(setting -> setting.names().stream().map(name -> Map.entry(name, setting)))
          .collect(Collectors.toUnmodifiableMap(Map.Entry::getKey, Map.Entry::getValue));

  private Directives() {}

  public static List<Setting<?>> all() {
    return ALL;
  }

  /** The setting with this name or alias, in any letter case. */
  public static @Nullable Setting<?> find(String name) {
    return BY_NAME.get(name.toLowerCase(Locale.ROOT));
  }

  /** Whether it may be given many times, in words that are quoted, and is hidden from CONFIG. */
  public static boolean isRepeated(Setting<?> setting) {
    return setting == USER || setting == RENAME_COMMAND || setting == LOADMODULE;
  }

  /** Empty text drops the users so far. */
  private static List<String> addUser(String text, @Nullable List<String> earlier) {
    return text.isEmpty() || earlier == null
        ? List.of()
        : Stream.concat(earlier.stream(), Stream.of(text)).toList();
  }

  private static String portOrNo(String text) {
    Syntax.require(
        text.equalsIgnoreCase("no")
            || (text.matches("\\d{1,5}") && Integer.parseInt(text) <= 65535),
        "argument must be 'no', or a port between 0 and 65535 inclusive");
    return text.toLowerCase(Locale.ROOT);
  }

  private static int fileMode(String text) {
    Syntax.require(text.matches("0?[0-7]{1,3}"), "argument must be an octal mode, such as 770");
    return Integer.parseInt(text, 8);
  }

  private static String eventLetters(String letters) {
    NotifyFlag.parse(letters);
    return letters;
  }

  private static String percentile(String word) {
    Syntax.require(
        word.matches("-?\\d{1,9}(\\.\\d{0,9})?"),
        "Invalid latency-tracking-info-percentiles parameters");
    double percent = Double.parseDouble(word);
    Syntax.require(
        percent >= 0 && percent <= 100,
        "latency-tracking-info-percentiles parameters should sit between [0.0,100.0]");
    return Bytes.text(Doubles.format(percent));
  }

  private static String savePoints(String text) {
    List<String> numbers = Syntax.words(text);
    boolean valid = numbers.size() % 2 == 0;
    for (int i = 0; i < numbers.size(); i++) {
      valid &= numbers.get(i).matches(i % 2 == 0 ? "0*[1-9]\\d*" : "\\d+");
    }
    Syntax.require(valid, "Invalid save parameters");
    return String.join(" ", numbers);
  }
}
