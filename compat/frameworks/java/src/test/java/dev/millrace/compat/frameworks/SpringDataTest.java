package dev.millrace.compat.frameworks;

import static dev.millrace.compat.frameworks.Fixture.waitUntil;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.springframework.cache.annotation.CacheEvict;
import org.springframework.cache.annotation.Cacheable;
import org.springframework.cache.annotation.EnableCaching;
import org.springframework.context.annotation.AnnotationConfigApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Import;
import org.springframework.context.event.EventListener;
import org.springframework.data.annotation.Id;
import org.springframework.data.redis.cache.RedisCacheConfiguration;
import org.springframework.data.redis.cache.RedisCacheManager;
import org.springframework.data.redis.cache.RedisCacheWriter;
import org.springframework.data.redis.connection.RedisConnectionFactory;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory;
import org.springframework.data.redis.core.RedisHash;
import org.springframework.data.redis.core.RedisKeyExpiredEvent;
import org.springframework.data.redis.core.RedisKeyValueAdapter.EnableKeyspaceEvents;
import org.springframework.data.redis.core.StringRedisTemplate;
import org.springframework.data.redis.core.TimeToLive;
import org.springframework.data.redis.core.index.Indexed;
import org.springframework.data.redis.listener.KeyExpirationEventMessageListener;
import org.springframework.data.redis.listener.RedisMessageListenerContainer;
import org.springframework.data.redis.repository.configuration.EnableRedisRepositories;
import org.springframework.data.repository.CrudRepository;

class SpringDataTest {
  @AutoClose
  private static final AnnotationConfigApplicationContext context =
      Fixture.startSpring(Application.class);

  private final StringRedisTemplate redis = context.getBean(StringRedisTemplate.class);
  private final Queue<RedisKeyExpiredEvent<?>> expired = context.getBean(Application.class).expired;

  @RedisHash("ticket")
  record Ticket(@Id String id, @Indexed String owner, @TimeToLive long seconds) {}

  interface Tickets extends CrudRepository<Ticket, String> {
    List<Ticket> findByOwner(String owner);
  }

  static class Quotes {
    private final AtomicInteger lookups = new AtomicInteger();

    @Cacheable(cacheNames = "quotes", sync = true)
    public String of(String symbol) {
      return symbol + lookups.incrementAndGet();
    }

    @CacheEvict(cacheNames = "quotes", allEntries = true)
    public void forgetAll() {}
  }

  @Configuration(proxyBeanMethods = false)
  @EnableCaching
  @EnableRedisRepositories(
      considerNestedRepositories = true,
      enableKeyspaceEvents = EnableKeyspaceEvents.ON_STARTUP)
  @Import(Quotes.class)
  static class Application {
    final Queue<RedisKeyExpiredEvent<?>> expired = new ConcurrentLinkedQueue<>();

    @EventListener
    void note(RedisKeyExpiredEvent<?> event) {
      expired.add(event);
    }

    @Bean
    LettuceConnectionFactory connections() {
      return Fixture.springConnections();
    }

    @Bean
    StringRedisTemplate redisTemplate(RedisConnectionFactory connections) {
      return new StringRedisTemplate(connections);
    }

    @Bean
    RedisMessageListenerContainer listeners(RedisConnectionFactory connections) {
      RedisMessageListenerContainer container = new RedisMessageListenerContainer();
      container.setConnectionFactory(connections);
      return container;
    }

    @Bean
    KeyExpirationEventMessageListener expirations(RedisMessageListenerContainer listeners) {
      return new KeyExpirationEventMessageListener(listeners);
    }

    @Bean
    RedisCacheManager caches(RedisConnectionFactory connections) {
      return RedisCacheManager.builder(
              RedisCacheWriter.create(
                  connections, writer -> writer.enableLocking().immediateWrites()))
          .cacheDefaults(RedisCacheConfiguration.defaultCacheConfig().entryTtl(Duration.ofHours(1)))
          .build();
    }
  }

  @Test
  void anEntityExpiresWithItsValueAndLeavesItsIndex() {
    Tickets tickets = context.getBean(Tickets.class);
    tickets.saveAll(List.of(new Ticket("brief", "ann", 600), new Ticket("long", "ann", 3600)));
    // Saving takes several commands, and the entity must not expire between them.
    assertThat(redis.getExpire("ticket:brief")).isBetween(1L, 600L);
    redis.expire("ticket:brief", Duration.ofMillis(50));
    waitUntil(
        () ->
            expired.stream()
                .anyMatch(event -> event.getValue() instanceof Ticket t && t.id().equals("brief")));
    waitUntil(() -> redis.opsForSet().size("ticket:owner:ann") == 1);
    assertThat(tickets.findByOwner("ann")).extracting(Ticket::id).containsExactly("long");
    assertThat(tickets.findById("long").orElseThrow().seconds()).isBetween(1L, 3600L);
  }

  @Test
  void theExpirationListenerHearsOfAKeyThatNobodyReads() {
    redis.opsForValue().set("reminder", "x", Duration.ofMillis(50));
    waitUntil(
        () ->
            expired.stream()
                .anyMatch(event -> new String(event.getSource(), UTF_8).equals("reminder")));
  }

  @Test
  void aCachedMethodRunsAgainOnlyAfterEviction() {
    Quotes quotes = context.getBean(Quotes.class);
    assertThat(List.of(quotes.of("a"), quotes.of("b"), quotes.of("a")))
        .containsExactly("a1", "b2", "a1");
    assertThat(redis.getExpire("quotes::a")).isBetween(1L, 3600L);
    quotes.forgetAll();
    assertThat(quotes.of("a")).isEqualTo("a3");
  }
}
