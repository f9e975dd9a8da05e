package dev.millrace.compat.frameworks;

import static dev.millrace.compat.frameworks.Fixture.ADDRESS;
import static dev.millrace.compat.frameworks.Fixture.waitUntil;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import redis.clients.jedis.AbstractPipeline;
import redis.clients.jedis.DefaultJedisClientConfig;
import redis.clients.jedis.Jedis;
import redis.clients.jedis.RedisClient;
import redis.clients.jedis.RedisProtocol;
import redis.clients.jedis.StreamEntryID;
import redis.clients.jedis.Transaction;
import redis.clients.jedis.builders.StandaloneClientBuilder;
import redis.clients.jedis.csc.CacheConfig;
import redis.clients.jedis.params.XAutoClaimParams;
import redis.clients.jedis.params.XReadGroupParams;
import redis.clients.jedis.resps.StreamEntry;
import redis.clients.jedis.resps.Tuple;

class JedisTest {
  @AutoClose private final RedisClient other = builder(RedisProtocol.RESP2).build();

  @ParameterizedTest
  @EnumSource(names = {"RESP2", "RESP3"})
  void fillsALeaderboardInAPipelineAndScansItsPlayers(RedisProtocol protocol) {
    String board = "jedis:" + protocol;
    try (RedisClient client = builder(protocol).build()) {
      try (AbstractPipeline pipeline = client.pipelined()) {
        for (int i = 0; i < 500; i++) {
          pipeline.zincrby(board, i / 2.0, "p" + i);
          pipeline.hset(board + ":p" + i, Map.of("rank", Integer.toString(i)));
        }
      }
      assertThat(client.zrevrangeWithScores(board, 0, 1))
          .containsExactly(new Tuple("p499", 249.5), new Tuple("p498", 249.0));
      assertThat(client.scanIteration(50, board + ":*").collect(new ArrayList<>())).hasSize(500);
      assertThat(client.hgetAll(board + ":p7")).isEqualTo(Map.of("rank", "7"));
    }
  }

  @Test
  void competingTransactionsLoseNoUpdate() {
    other.set("jedis:stock", "0");
    IntStream.range(0, 40).parallel().forEach(unused -> incrementOptimistically("jedis:stock"));
    assertThat(other.get("jedis:stock")).isEqualTo("40");
  }

  @ParameterizedTest
  @EnumSource(names = {"RESP2", "RESP3"})
  void aConsumerTakesOverWhatAnotherLeftPending(RedisProtocol protocol) {
    String key = "jedis:orders:" + protocol;
    try (RedisClient client = builder(protocol).build()) {
      client.xgroupCreate(key, "packers", new StreamEntryID(), true);
      StreamEntryID id = client.xadd(key, StreamEntryID.NEW_ENTRY, Map.of("item", "tea"));
      Map<String, StreamEntryID> unread = Map.of(key, StreamEntryID.XREADGROUP_UNDELIVERED_ENTRY);
      client.xreadGroup("packers", "first", new XReadGroupParams(), unread);
      List<StreamEntry> claimed =
          client
              .xautoclaim(key, "packers", "second", 0, new StreamEntryID(), new XAutoClaimParams())
              .getValue();
      assertThat(claimed).extracting(StreamEntry::getFields).containsExactly(Map.of("item", "tea"));
      assertThat(client.xpending(key, "packers").getConsumerMessageCount())
          .isEqualTo(Map.of("second", 1L));
      assertThat(client.xack(key, "packers", id)).isOne();
      assertThat(client.xinfoStream(key).getLastGeneratedId()).isEqualTo(id);
    }
  }

  @Test
  void itsCacheServesAKeyUntilAnotherClientWritesIt() {
    other.set("jedis:cached", "old");
    try (RedisClient client =
        builder(RedisProtocol.RESP3).cacheConfig(CacheConfig.builder().build()).build()) {
      assertThat(List.of(client.get("jedis:cached"), client.get("jedis:cached")))
          .containsOnly("old");
      assertThat(client.getCache().getStats().getHitCount()).isOne();
      other.set("jedis:cached", "new");
      waitUntil(() -> client.get("jedis:cached").equals("new"));
    }
  }

  private static void incrementOptimistically(String key) {
    try (Jedis jedis = new Jedis(ADDRESS, config(RedisProtocol.RESP3))) {
      List<Object> replies = null;
      while (replies == null) {
        jedis.watch(key);
        int seen = Integer.parseInt(jedis.get(key));
        Transaction transaction = jedis.multi();
        transaction.set(key, Integer.toString(seen + 1));
        replies = transaction.exec();
      }
    }
  }

  private static StandaloneClientBuilder<RedisClient> builder(RedisProtocol protocol) {
    return RedisClient.builder()
        .hostAndPort(ADDRESS.getHost(), ADDRESS.getPort())
        .clientConfig(config(protocol));
  }

  private static DefaultJedisClientConfig config(RedisProtocol protocol) {
    return DefaultJedisClientConfig.builder()
        .protocol(protocol)
        .timeoutMillis((int) Fixture.PATIENCE.toMillis())
        .build();
  }
}
