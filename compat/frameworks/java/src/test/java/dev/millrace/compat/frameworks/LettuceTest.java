package dev.millrace.compat.frameworks;

import static dev.millrace.compat.frameworks.Fixture.PATIENCE;
import static dev.millrace.compat.frameworks.Fixture.waitUntil;
import static org.assertj.core.api.Assertions.assertThat;

import io.lettuce.core.KeyValue;
import io.lettuce.core.KillArgs;
import io.lettuce.core.RedisClient;
import io.lettuce.core.RedisFuture;
import io.lettuce.core.ScriptOutputType;
import io.lettuce.core.TrackingArgs;
import io.lettuce.core.api.sync.RedisCommands;
import io.lettuce.core.pubsub.RedisPubSubAdapter;
import io.lettuce.core.pubsub.StatefulRedisPubSubConnection;
import io.lettuce.core.support.caching.CacheAccessor;
import io.lettuce.core.support.caching.CacheFrontend;
import io.lettuce.core.support.caching.ClientSideCaching;
import java.util.List;
import java.util.Map;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.LinkedBlockingQueue;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import reactor.core.publisher.Flux;

class LettuceTest {
  @AutoClose private final RedisClient client = RedisClient.create(Fixture.URL);
  private final RedisCommands<String, String> other = client.connect().sync();

  @Test
  void aBlockedConsumerAndAReactiveProducerShareAList() throws Exception {
    RedisFuture<KeyValue<String, String>> first = client.connect().async().blpop(0, "lettuce:work");
    var producer = client.connect().reactive();
    Flux.range(0, 200).flatMap(i -> producer.rpush("lettuce:work", "job" + i)).blockLast(PATIENCE);
    assertThat(first.get().getValue()).isEqualTo("job0");
    assertThat(other.lrange("lettuce:work", 0, -1)).hasSize(199).endsWith("job199");
  }

  @Test
  void aTransactionRunsAStoredScript() {
    String[] keys = {"lettuce:visits"};
    String sha = other.scriptLoad("return redis.call('hincrby', KEYS[1], ARGV[1], 2)");
    other.multi();
    other.evalsha(sha, ScriptOutputType.INTEGER, keys, "home");
    other.hgetall(keys[0]);
    assertThat(other.exec()).containsExactly(2L, Map.of("home", "2"));
  }

  @Test
  void aSubscriberComesBackAfterItsConnectionIsKilled() throws InterruptedException {
    BlockingQueue<String> heard = new LinkedBlockingQueue<>();
    StatefulRedisPubSubConnection<String, String> subscriber = client.connectPubSub();
    subscriber.addListener(
        new RedisPubSubAdapter<>() {
          @Override
          public void message(String pattern, String channel, String message) {
            heard.add(channel + " " + message);
          }
        });
    long id = subscriber.sync().clientId();
    subscriber.sync().psubscribe("lettuce.*");
    assertThat(other.clientKill(KillArgs.Builder.id(id))).isOne();
    waitUntil(() -> other.publish("lettuce.news", "back") == 1);
    assertThat(heard.take()).isEqualTo("lettuce.news back");
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void itsCacheDropsWhatIsWrittenOrExpires(boolean broadcast) {
    String prefix = "lettuce:cached:" + broadcast;
    List<String> keys = List.of(prefix + ":written", prefix + ":expired", prefix + ":kept");
    keys.forEach(key -> other.set(key, "old"));
    TrackingArgs tracking = TrackingArgs.Builder.enabled();
    Map<String, String> cached = new ConcurrentHashMap<>();
    try (CacheFrontend<String, String> cache =
        ClientSideCaching.enable(
            CacheAccessor.forMap(cached),
            client.connect(),
            broadcast ? tracking.bcast().prefixes(prefix) : tracking)) {
      assertThat(keys.stream().map(cache::get)).containsOnly("old");
      other.set(keys.get(0), "new");
      other.pexpire(keys.get(1), 1);
      waitUntil(() -> cached.size() == 1);
      assertThat(cached).containsOnlyKeys(keys.get(2));
      assertThat(keys.stream().map(cache::get)).containsExactly("new", null, "old");
    }
  }
}
