package dev.millrace.compat.frameworks;

import static org.assertj.core.api.Assertions.assertThat;
import static org.springframework.session.FindByIndexNameSessionRepository.PRINCIPAL_NAME_INDEX_NAME;

import java.time.Duration;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.springframework.context.annotation.AnnotationConfigApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.event.EventListener;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory;
import org.springframework.session.data.redis.RedisIndexedSessionRepository;
import org.springframework.session.data.redis.RedisIndexedSessionRepository.RedisSession;
import org.springframework.session.data.redis.config.annotation.web.http.EnableRedisIndexedHttpSession;
import org.springframework.session.events.AbstractSessionEvent;
import org.springframework.session.events.SessionCreatedEvent;
import org.springframework.session.events.SessionDeletedEvent;
import org.springframework.session.events.SessionExpiredEvent;

class SpringSessionTest {
  @AutoClose
  private final AnnotationConfigApplicationContext context = Fixture.startSpring(Application.class);

  private final RedisIndexedSessionRepository sessions =
      context.getBean(RedisIndexedSessionRepository.class);

  // With its sweep off, only the server's own expiry can end a session.
  @Configuration(proxyBeanMethods = false)
  @EnableRedisIndexedHttpSession(cleanupCron = "-")
  static class Application {
    final BlockingQueue<AbstractSessionEvent> events = new LinkedBlockingQueue<>();

    @EventListener
    void note(AbstractSessionEvent event) {
      events.add(event);
    }

    @Bean
    LettuceConnectionFactory connections() {
      return Fixture.springConnections();
    }
  }

  @Test
  void anIdleSessionExpiresWithItsAttributes() throws InterruptedException {
    RedisSession session = logIn("ann");
    session.setMaxInactiveInterval(Duration.ofSeconds(1));
    sessions.save(session);
    expectEvent(SessionExpiredEvent.class, "ann");
    assertThat(sessions.findById(session.getId())).isNull();
    assertThat(sessions.findByPrincipalName("ann")).isEmpty();
  }

  @Test
  void aSessionOutlivesANewIdAndEndsAtLogout() throws InterruptedException {
    RedisSession session = logIn("bob");
    String id = session.changeSessionId();
    sessions.save(session);
    assertThat(sessions.findByPrincipalName("bob")).containsOnlyKeys(id);
    sessions.deleteById(id);
    expectEvent(SessionDeletedEvent.class, "bob");
  }

  private RedisSession logIn(String user) throws InterruptedException {
    RedisSession session = sessions.createSession();
    session.setAttribute(PRINCIPAL_NAME_INDEX_NAME, user);
    sessions.save(session);
    expectEvent(SessionCreatedEvent.class, user);
    return session;
  }

  private void expectEvent(Class<?> type, String user) throws InterruptedException {
    AbstractSessionEvent event = context.getBean(Application.class).events.take();
    assertThat(event).isInstanceOf(type);
    assertThat(event.getSession().<String>getAttribute(PRINCIPAL_NAME_INDEX_NAME)).isEqualTo(user);
  }
}
