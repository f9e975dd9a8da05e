package example;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import org.junit.jupiter.api.RepeatedTest;
import org.junit.jupiter.api.TestInstance;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.data.redis.core.StringRedisTemplate;

@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class ExpiryTest extends RedisTestBase {
  @Autowired StringRedisTemplate template;
  @Autowired Application application;

  @RepeatedTest(2)
  void theListenerHearsOfAnExpiry() throws InterruptedException {
    assertThat(template.opsForValue().increment("visits")).isOne();
    template.opsForValue().set("session:7", "alice", Duration.ofHours(1));

    redis.advance(Duration.ofHours(1));

    assertThat(application.expiredSessions.poll(60, SECONDS)).isEqualTo("session:7");
  }
}
