package dev.millrace.compat.programs;

import io.lettuce.core.RedisException;
import io.lettuce.core.RedisURI;
import io.lettuce.core.ScriptOutputType;
import io.lettuce.core.cluster.ClusterClientOptions;
import io.lettuce.core.cluster.ClusterTopologyRefreshOptions;
import io.lettuce.core.cluster.RedisClusterClient;
import io.lettuce.core.cluster.api.sync.RedisAdvancedClusterCommands;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.function.Supplier;
import redis.clients.jedis.HostAndPort;
import redis.clients.jedis.JedisCluster;
import redis.clients.jedis.exceptions.JedisException;

/**
 * Counts with JedisCluster and Lettuce under each hash tag, and prints how each round went, until
 * its input ends: StockClients HOST PORT TAG...
 */
public final class StockClients {
  private static final String COPY =
      "return redis.call('SET', KEYS[2], redis.call('GET', KEYS[1]))";
  private static final Duration PAUSE = Duration.ofMillis(100);

  /** What a client counted up to, and what a script then copied. */
  private record Count(long counted, String copied) {}

  public static void main(String[] args) throws Exception {
    String host = args[0];
    int port = Integer.parseInt(args[1]);
    List<String> tags = List.of(args).subList(2, args.length);
    start("jedis", tags, () -> jedis(host, port));
    start("lettuce", tags, () -> lettuce(host, port));
    System.in.readAllBytes();
    System.exit(0);
  }

  @SuppressWarnings("deprecation") // Most programs still use this class.
  private static Function<String, Count> jedis(String host, int port) {
    JedisCluster cluster = new JedisCluster(new HostAndPort(host, port));
    return key -> {
      long counted = cluster.incr(key);
      cluster.eval(COPY, 2, key, key + ":copy");
      return new Count(counted, cluster.mget(key, key + ":copy").get(1));
    };
  }

  private static Function<String, Count> lettuce(String host, int port) {
    RedisClusterClient client =
        RedisClusterClient.create(
            RedisURI.Builder.redis(host, port).withTimeout(Duration.ofSeconds(5)).build());
    // On Redis too, Lettuce needs this to get over a failover.
    ClusterTopologyRefreshOptions refresh =
        ClusterTopologyRefreshOptions.builder()
            .enablePeriodicRefresh(Duration.ofSeconds(2))
            .build();
    client.setOptions(ClusterClientOptions.builder().topologyRefreshOptions(refresh).build());
    RedisAdvancedClusterCommands<String, String> cluster = client.connect().sync();
    return key -> {
      long counted = cluster.incr(key);
      cluster.eval(COPY, ScriptOutputType.STATUS, key, key + ":copy");
      return new Count(counted, cluster.mget(key, key + ":copy").get(1).getValue());
    };
  }

  private static void start(
      String name, List<String> tags, Supplier<Function<String, Count>> connect) {
    new Thread(() -> run(name, tags, connect)).start();
  }

  private static void run(
      String name, List<String> tags, Supplier<Function<String, Count>> connect) {
    Map<String, Long> acknowledged = new HashMap<>();
    Function<String, Count> step = null;
    while (true) {
      try {
        // Connecting can time out like any other call.
        if (step == null) {
          step = connect.get();
        }
        for (String tag : tags) {
          Count count = step.apply("{" + tag + "}" + name);
          // A resent INCR may count twice, but none that was acknowledged may be undone.
          if (count.counted <= acknowledged.getOrDefault(tag, 0L)
              || Long.parseLong(count.copied) < count.counted) {
            System.out.println(name + " wrong " + count + " after " + acknowledged.get(tag));
          }
          acknowledged.put(tag, count.counted);
        }
        System.out.println(name + " ok");
        Thread.sleep(PAUSE.toMillis());
      } catch (JedisException | RedisException e) {
        System.out.println(name + " error " + e);
      } catch (InterruptedException e) {
        return;
      }
    }
  }
}
