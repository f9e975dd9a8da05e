package dev.millrace.compat.frameworks;

import java.net.URI;
import java.time.Duration;
import java.util.Objects;
import java.util.concurrent.Callable;
import java.util.concurrent.TimeoutException;
import org.awaitility.Awaitility;
import org.springframework.context.annotation.AnnotationConfigApplicationContext;
import org.springframework.core.NestedExceptionUtils;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory;

/** The one server, and waiting for it. */
final class Fixture {
  static final String URL =
      Objects.requireNonNull(System.getenv("REDIS_URL"), "REDIS_URL is unset");
  static final URI ADDRESS = URI.create(URL);

  /** Only a hung program comes near this. */
  static final Duration PATIENCE = Duration.ofSeconds(60);

  private Fixture() {}

  static void waitUntil(Callable<Boolean> condition) {
    Awaitility.await().atMost(PATIENCE).pollInterval(Duration.ofMillis(10)).until(condition);
  }

  /** Spring gives up on a subscription after two seconds, and not every container can be told. */
  static AnnotationConfigApplicationContext startSpring(Class<?> application) {
    return Awaitility.await()
        .atMost(PATIENCE)
        .pollInSameThread()
        .ignoreExceptionsMatching(
            e -> NestedExceptionUtils.getRootCause(e) instanceof TimeoutException)
        .until(
            () -> new AnnotationConfigApplicationContext(application),
            context -> context.isActive());
  }

  static LettuceConnectionFactory springConnections() {
    return new LettuceConnectionFactory(ADDRESS.getHost(), ADDRESS.getPort());
  }
}
