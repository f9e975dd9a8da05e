package dev.millrace.broker.internal.config;

import java.util.Set;

/**
 * The settings that {@code CONFIG SET} changes on every replica of a cluster: those that decide
 * what clients get, and so must not change with a failover. None of them may hold a secret, because
 * the catalog stores their text.
 */
public final class SharedDirectives {
  private static final Set<Setting<?>> ALL =
      Set.of(
          Directives.PROTECTED_MODE,
          Directives.ACL_PUBSUB_DEFAULT,
          Directives.MAXCLIENTS,
          Directives.TIMEOUT,
          Directives.TCP_KEEPALIVE,
          Directives.PROTO_MAX_BULK_LEN,
          Directives.CLIENT_QUERY_BUFFER_LIMIT,
          Directives.CLIENT_OUTPUT_BUFFER_LIMIT,
          Directives.MAXMEMORY,
          Directives.MAXDISK,
          Directives.MAXMEMORY_POLICY,
          Directives.MAXMEMORY_SAMPLES,
          Directives.MAXMEMORY_CLIENTS,
          Directives.LFU_LOG_FACTOR,
          Directives.LFU_DECAY_TIME,
          Directives.TRACK_IDLE_TIME,
          Directives.NOTIFY_KEYSPACE_EVENTS,
          Directives.BUSY_REPLY_THRESHOLD,
          Directives.STREAM_NODE_MAX_ENTRIES,
          Directives.STREAM_NODE_MAX_BYTES,
          Directives.STREAM_IDMP_DURATION,
          Directives.STREAM_IDMP_MAXSIZE,
          Directives.HLL_SPARSE_MAX_BYTES,
          Directives.TRACKING_TABLE_MAX_KEYS);

  private SharedDirectives() {}

  public static boolean contains(Setting<?> setting) {
    return ALL.contains(setting);
  }
}
