package example;

import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.context.annotation.Bean;
import org.springframework.context.event.EventListener;
import org.springframework.data.redis.connection.RedisConnectionFactory;
import org.springframework.data.redis.core.RedisKeyExpiredEvent;
import org.springframework.data.redis.listener.KeyExpirationEventMessageListener;
import org.springframework.data.redis.listener.RedisMessageListenerContainer;

/** Subscribes and changes a setting once, at its start, which no test's reset may undo. */
@SpringBootApplication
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

  @EventListener
  void onExpiry(RedisKeyExpiredEvent<?> event) {
    String key = new String(event.getSource());
    if (key.startsWith("session:")) {
      expiredSessions.add(key);
    }
  }
}
