package example;

import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import org.springframework.beans.factory.InitializingBean;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.PropertySource;
import org.springframework.context.event.EventListener;
import org.springframework.data.redis.connection.RedisConnectionFactory;
import org.springframework.data.redis.core.RedisKeyExpiredEvent;
import org.springframework.data.redis.core.StringRedisTemplate;
import org.springframework.data.redis.core.script.RedisScript;
import org.springframework.data.redis.listener.KeyExpirationEventMessageListener;
import org.springframework.data.redis.listener.RedisMessageListenerContainer;

/** Sets things up once, at its start, which no test's reset may undo. */
@SpringBootApplication
@PropertySource("classpath:without-starter.properties")
class Application {
  final BlockingQueue<String> expiredSessions = new LinkedBlockingQueue<>();

  @Bean
  RedisMessageListenerContainer container(RedisConnectionFactory connections) {
    RedisMessageListenerContainer container = new RedisMessageListenerContainer();
    container.setConnectionFactory(connections);
    container.setMaxSubscriptionRegistrationWaitingTime(60_000);
    return container;
  }

  @Bean
  KeyExpirationEventMessageListener expirations(RedisMessageListenerContainer container) {
    KeyExpirationEventMessageListener listener = new KeyExpirationEventMessageListener(container);
    listener.setKeyspaceNotificationsConfigParameter("Ex");
    return listener;
  }

  @Bean
  InitializingBean nightlyReport(StringRedisTemplate template) {
    String upsert =
        "redis.call('SCHEDULE.SET', KEYS[1], 'nightly', 'EVERY', 86400000, 'JOB', 'sales')";
    return () -> template.execute(RedisScript.of(upsert), List.of("reports"));
  }

  @EventListener
  void onExpiry(RedisKeyExpiredEvent<?> event) {
    String key = new String(event.getSource());
    if (key.startsWith("session:")) {
      expiredSessions.add(key);
    }
  }
}
