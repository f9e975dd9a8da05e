package dev.millrace.broker.internal.config;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.millrace.broker.internal.bytes.Bytes;
import dev.millrace.broker.internal.journal.SyncPolicy;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/**
 * One broker's values of the {@link Directives}. Any thread may read them, for the price of a hash
 * lookup. Text holds one byte in each char.
 */
public final class Settings {
  // These maps are never changed in place. They have only the values that were given: to this
  // broker, to its whole cluster, and to either, where the cluster's prevail.
  private volatile Map<Setting<?>, Object> own = Map.of();
  private volatile Map<Setting<?>, Object> overriding = Map.of();
  private volatile Map<Setting<?>, Object> given = Map.of();

  private volatile HeapShares heap = HeapShares.WHOLE;

  @SuppressWarnings("unchecked") // Only put adds values, each of its setting's type.
  public <T> T get(Setting<T> setting) {
    return (T) given.getOrDefault(setting, setting.defaultValue);
  }

  /** The value as {@code CONFIG GET} shows it. */
  public <T> String text(Setting<T> setting) {
    return setting.write(get(setting));
  }

  /** The value of a setting that names a file. */
  public Path path(Setting<String> setting) {
    return Path.of(new String(Bytes.of(get(setting)), UTF_8));
  }

  /**
   * The file that a setting names, if any. As on Redis, a relative name is in a given {@code dir}.
   */
  public @Nullable Path file(Setting<String> setting) {
    if (get(setting).isEmpty()) {
      return null;
    }
    Path file =
        isGiven(Directives.DIR) ? path(Directives.DIR).resolve(path(setting)) : path(setting);
    return file.toAbsolutePath().normalize();
  }

  /** Whether it has been set, even if to its default. */
  public boolean isGiven(Setting<?> setting) {
    return given.containsKey(setting);
  }

  /**
   * Stores a value. It does not ask whether the setting may still change, or put it into effect.
   *
   * @throws IllegalArgumentException if the text is no value of this setting, naming the cause
   */
  public synchronized <T> void set(Setting<T> setting, String text) {
    Map<Setting<?>, Object> changed = new HashMap<>(own);
    changed.put(setting, setting.read(text, get(setting)));
    own = changed;
    merge();
  }

  /**
   * Lets a cluster's values, by the settings' names, hide this broker's own until the next call. A
   * setting or value that only a newer release knows is passed over. Like {@link #set}, it does not
   * put the change into effect.
   */
  public synchronized void override(Map<String, String> texts) {
    Map<Setting<?>, Object> values = new HashMap<>();
    texts.forEach(
        (name, text) -> {
          try {
            Setting<?> setting = Directives.find(name);
            Syntax.require(setting != null, "there is no such setting");
            values.put(setting, readAnew(requireNonNull(setting), text));
          } catch (IllegalArgumentException e) {
            LoggerFactory.getLogger(Settings.class)
                .warn("The cluster's '{}' has no effect on this node: {}", name, e.getMessage());
          }
        });
    overriding = values;
    merge();
  }

  private static <T> T readAnew(Setting<T> setting, String text) {
    return setting.read(text, setting.defaultValue);
  }

  private void merge() {
    Map<Setting<?>, Object> all = new HashMap<>(own);
    all.putAll(overriding);
    given = all;
  }

  public Settings copy() {
    Settings copy = new Settings();
    copy.replaceWith(this);
    return copy;
  }

  /** Takes over all values of {@code other} at once. */
  public synchronized void replaceWith(Settings other) {
    own = other.own;
    overriding = other.overriding;
    given = other.given;
    heap = other.heap;
  }

  /** What the limits on memory follow from. */
  public HeapShares heap() {
    return heap;
  }

  /** Like {@link #set}, it does not put the change into effect. */
  public void setHeap(HeapShares heap) {
    this.heap = heap;
  }

  public int port() {
    return get(Directives.PORT).intValue();
  }

  /** Zero for none. */
  public int tlsPort() {
    return get(TlsDirectives.PORT).intValue();
  }

  public List<BindAddress> bind() {
    return get(Directives.BIND);
  }

  public boolean protectedMode() {
    return get(Directives.PROTECTED_MODE);
  }

  public long maxClients() {
    return get(Directives.MAXCLIENTS);
  }

  /** Zero for never. */
  public int idleTimeoutSeconds() {
    return get(Directives.TIMEOUT).intValue();
  }

  /** Zero for off. */
  public int tcpKeepaliveSeconds() {
    return get(Directives.TCP_KEEPALIVE).intValue();
  }

  public int tcpBacklog() {
    return get(Directives.TCP_BACKLOG).intValue();
  }

  public int ioThreads() {
    return get(Directives.IO_THREADS).intValue();
  }

  public long maxBulkBytes() {
    return get(Directives.PROTO_MAX_BULK_LEN);
  }

  public long queryBufferLimitBytes() {
    return get(Directives.CLIENT_QUERY_BUFFER_LIMIT);
  }

  public OutputLimit outputLimit(boolean subscriber) {
    OutputLimits limits = get(Directives.CLIENT_OUTPUT_BUFFER_LIMIT);
    return subscriber ? limits.pubSub() : limits.normal();
  }

  /** What {@code maxmemory} comes to in this JVM. */
  public long dataLimitBytes() {
    long bytes = get(Directives.MAXMEMORY);
    return bytes == 0 ? heap.dataBytes() : Math.min(bytes, heap.maxDataBytes());
  }

  /** {@code maxmemory-clients} in bytes, or zero if it is not set. */
  public long askedClientsBytes() {
    return get(Directives.MAXMEMORY_CLIENTS).bytes(dataLimitBytes());
  }

  public int databases() {
    return get(Directives.DATABASES).intValue();
  }

  /** Zero for never. */
  public long busyReplyThresholdMillis() {
    return get(Directives.BUSY_REPLY_THRESHOLD);
  }

  /** Only {@code appendonly no} together with {@code save ""} means memory only. */
  public boolean isDurable() {
    return get(Directives.APPENDONLY) || !get(Directives.SAVE).isEmpty();
  }

  /** Whether systemd waits to be told that the process is ready, and {@code supervised} agrees. */
  public boolean isSupervisedBySystemd() {
    return List.of("systemd", "auto").contains(get(Directives.SUPERVISED))
        && System.getenv("NOTIFY_SOCKET") != null;
  }

  public SyncPolicy syncPolicy() {
    return SyncPolicy.valueOf(get(Directives.APPENDFSYNC).toUpperCase(Locale.ROOT));
  }

  public RdbFormat rdbFormat() {
    return RdbFormat.valueOf(get(Directives.RDB_EXPORT_FORMAT).toUpperCase(Locale.ROOT));
  }
}
