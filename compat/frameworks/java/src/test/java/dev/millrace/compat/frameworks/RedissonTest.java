package dev.millrace.compat.frameworks;

import static dev.millrace.compat.frameworks.Fixture.waitUntil;
import static java.util.concurrent.TimeUnit.HOURS;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.redisson.Redisson;
import org.redisson.api.RBlockingQueue;
import org.redisson.api.RBucket;
import org.redisson.api.RLock;
import org.redisson.api.RMap;
import org.redisson.api.RRateLimiter;
import org.redisson.api.RateType;
import org.redisson.api.RedissonClient;
import org.redisson.api.options.LocalCachedMapOptions;
import org.redisson.config.Config;

class RedissonTest {
  private static final Duration BRIEF_LEASE = Duration.ofMillis(1500);

  @AutoClose("shutdown")
  private static final RedissonClient first = connect(Duration.ofHours(1));

  @AutoClose("shutdown")
  private static final RedissonClient second = connect(Duration.ofHours(1));

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aLockKeepsTwoClientsFromLosingUpdates(boolean fair) {
    String name = "redisson:guarded:" + fair;
    first.getBucket(name).set(0);
    List.of(first, second).parallelStream()
        .forEach(
            client -> {
              RLock lock =
                  fair ? client.getFairLock(name + ":lock") : client.getLock(name + ":lock");
              RBucket<Integer> counter = client.getBucket(name);
              for (int i = 0; i < 20; i++) {
                lock.lock();
                try {
                  counter.set(counter.get() + 1);
                } finally {
                  lock.unlock();
                }
              }
            });
    assertThat(first.getBucket(name).get()).isEqualTo(40);
  }

  @Test
  void theWatchdogKeepsALockUntilItsClientIsGone() throws InterruptedException {
    RLock wanted = second.getLock("redisson:watched");
    waitUntil(() -> isRenewedAndKept(wanted));
    assertThat(wanted.tryLock(Fixture.PATIENCE.toMillis(), MILLISECONDS)).isTrue();
    wanted.unlock();
  }

  @Test
  @SuppressWarnings("deprecation") // Its successor is only in the commercial edition.
  void aDelayedQueueReleasesOnlyWhatIsDue() throws InterruptedException {
    RBlockingQueue<String> due = second.getBlockingQueue("redisson:due");
    var delayed = first.getDelayedQueue(first.<String>getQueue(due.getName()));
    delayed.offer("later", 1, HOURS);
    delayed.offer("soon", 100, MILLISECONDS);
    assertThat(due.take()).isEqualTo("soon");
    assertThat(delayed.readAll()).containsExactly("later");
    delayed.destroy();
  }

  @Test
  void plainPatternAndReliableTopicsDeliver() {
    BlockingQueue<String> heard = new LinkedBlockingQueue<>();
    second.getTopic("redisson.news").addListener(String.class, (channel, text) -> heard.add(text));
    second
        .getPatternTopic("redisson.n*")
        .addListener(String.class, (pattern, channel, text) -> heard.add(pattern + " " + text));
    second
        .getReliableTopic("redisson:log")
        .addListener(String.class, (channel, text) -> heard.add(text));
    assertThat(first.getTopic("redisson.news").publish("hello")).isEqualTo(2);
    first.getReliableTopic("redisson:log").publish("stored");
    waitUntil(() -> heard.size() == 3);
    assertThat(heard).containsOnly("hello", "redisson.n* hello", "stored");
  }

  @Test
  void aLocallyCachedMapFollowsAnotherClientsWrite() {
    LocalCachedMapOptions<String, Integer> options = LocalCachedMapOptions.name("redisson:prices");
    RMap<String, Integer> reader = first.getLocalCachedMap(options);
    RMap<String, Integer> writer = second.getLocalCachedMap(options);
    reader.put("tea", 1);
    assertThat(writer.put("tea", 2)).isOne();
    waitUntil(() -> reader.get("tea") == 2);
  }

  @Test
  void aRateLimiterGrantsItsPermitsOnce() {
    RRateLimiter limiter = first.getRateLimiter("redisson:limit");
    limiter.trySetRate(RateType.OVERALL, 3, Duration.ofHours(1));
    assertThat(IntStream.range(0, 5).mapToObj(unused -> limiter.tryAcquire()))
        .containsExactly(true, true, true, false, false);
  }

  /** False also if the machine stood still for so long that the lease ran out. */
  private static boolean isRenewedAndKept(RLock wanted) {
    RedissonClient holder = connect(BRIEF_LEASE);
    try {
      holder.getLock(wanted.getName()).lock();
      RBucket<Object> key = second.getBucket(wanted.getName());
      long firstDeadline = key.getExpireTime();
      waitUntil(() -> key.getExpireTime() != firstDeadline || !key.isExists());
      long deadline = key.getExpireTime();
      if (wanted.tryLock()) {
        assertThat(System.currentTimeMillis()).isGreaterThanOrEqualTo(deadline);
        wanted.unlock();
        return false;
      }
      return deadline > firstDeadline;
    } finally {
      holder.shutdown();
    }
  }

  private static RedissonClient connect(Duration lease) {
    Config config = new Config().setLockWatchdogTimeout(lease.toMillis());
    int patience = (int) Fixture.PATIENCE.toMillis();
    config
        .useSingleServer()
        .setAddress(Fixture.URL)
        .setTimeout(patience)
        .setConnectTimeout(patience)
        .setSubscriptionTimeout(patience);
    return Redisson.create(config);
  }
}
