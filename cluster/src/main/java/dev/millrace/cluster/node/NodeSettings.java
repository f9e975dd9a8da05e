package dev.millrace.cluster.node;

import static java.util.Objects.requireNonNull;

import dev.millrace.broker.internal.config.BindAddress;
import dev.millrace.broker.internal.config.Directives;
import dev.millrace.broker.internal.config.HeapShares;
import dev.millrace.broker.internal.config.Setting;
import dev.millrace.broker.internal.config.SettingException;
import dev.millrace.broker.internal.config.Settings;
import dev.millrace.cluster.catalog.Membership;
import dev.millrace.cluster.catalog.ShardEntry;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;

/**
 * What a node makes of the directives of {@code redis.conf}.
 *
 * @param host where clients and other nodes are told to find it
 * @param busHost the local address that it listens on for other nodes
 */
public record NodeSettings(Settings settings, String host, String busHost, int busPort) {
  public static final int BUS_OFFSET = 10_000;
  public static final int MAX_PORT = 65_535;

  /**
   * Checks the settings.
   *
   * @throws SettingException if they do not suit a node, naming the cause
   */
  public static NodeSettings of(Settings settings) {
    int port = settings.port() == 0 ? settings.tlsPort() : settings.port();
    require(port != 0, "a node needs a port or a tls-port");
    long busPort = settings.get(Directives.CLUSTER_PORT);
    busPort = busPort == 0 ? port + BUS_OFFSET : busPort;
    require(busPort <= MAX_PORT, "port " + port + " + 10000 is no port; set cluster-port");

    List<String> bound = settings.bind().stream().map(BindAddress::literalHost).toList();
    require(!bound.isEmpty(), "a node needs an address to bind");
    String outward =
        bound.stream().filter(address -> !isLoopback(address)).findFirst().orElse(bound.get(0));
    String announced = settings.get(Directives.CLUSTER_ANNOUNCE_IP);
    String host = announced.isEmpty() ? outward : announced;
    require(
        host.matches("[\\w.:-]{1,253}") && !Set.of("0.0.0.0", "::").contains(host),
        "set cluster-announce-ip to the address or name at which others reach this node");
    require(
        isLoopback(host) || !isLoopback(outward),
        "nobody could reach " + host + ", since bind names only loopback addresses");
    return new NodeSettings(settings, host, bound.contains(host) ? host : outward, (int) busPort);
  }

  public static boolean isLoopback(String host) {
    return host.startsWith("127.") || host.equals("::1") || host.equals("localhost");
  }

  public Path directory() {
    return settings.path(Directives.DIR);
  }

  /** A warning for each file in {@code dir} that Redis or a single broker would have loaded. */
  public static List<String> unreadFiles(Settings settings) {
    return Stream.of(Directives.DBFILENAME, Directives.APPENDDIRNAME, Directives.APPENDFILENAME)
        .filter(name -> !settings.get(name).isEmpty())
        .map(name -> settings.path(Directives.DIR).resolve(settings.path(name)))
        .filter(Files::exists)
        .map(
            file ->
                file
                    + " is not read: a node loads no file from its directory. To load an RDB file into the cluster, run millrace-cluster import FILE")
        .toList();
  }

  /** The ports of the node's first replica. */
  Membership.Ports ports() {
    return new Membership.Ports(settings.port(), settings.tlsPort());
  }

  Settings forReplica(ShardEntry shard, int heapParts) {
    Settings own = settings.copy();
    own.set(Directives.APPENDONLY, "yes");
    own.set(Directives.APPENDFSYNC, "always");
    own.set(
        Directives.DBFILENAME,
        settings
            .get(Directives.DBFILENAME)
            .replaceFirst("(\\.rdb)?$", "-" + shard.number() + "$0"));
    own.setHeap(HeapShares.oneOf(heapParts));
    memoryShares(heapParts).forEach(own::set);
    return own;
  }

  /** The replicas share one heap, so each gets an equal part of the node's limits. */
  Map<Setting<?>, String> memoryShares(int heapParts) {
    return Map.of(
        Directives.MAXMEMORY,
        partOf(settings.get(Directives.MAXMEMORY) == 0 ? 0 : settings.dataLimitBytes(), heapParts),
        requireNonNull(Directives.find("maxmemory-clients")),
        partOf(settings.askedClientsBytes(), heapParts));
  }

  /** A limit of zero stays zero, so that its default follows the replica's part of the heap. */
  private static String partOf(long bytes, int parts) {
    return Long.toString(bytes == 0 ? 0 : Math.max(1, bytes / parts));
  }

  private static void require(boolean holds, String problem) {
    if (!holds) {
      throw new SettingException(problem);
    }
  }
}
