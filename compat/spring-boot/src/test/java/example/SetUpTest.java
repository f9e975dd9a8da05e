package example;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import org.junit.jupiter.api.RepeatedTest;
import org.springframework.beans.factory.InitializingBean;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.test.context.TestConfiguration;
import org.springframework.context.annotation.Bean;
import org.springframework.data.redis.core.StringRedisTemplate;

/** Its configuration gives it a second context, which starts on a server that may be in use. */
class SetUpTest extends RedisTestBase {
  @Autowired StringRedisTemplate template;

  @TestConfiguration
  static class Readers {
    @Bean
    InitializingBean group(StringRedisTemplate template) {
      return () -> template.opsForStream().createGroup("orders", "readers");
    }
  }

  @RepeatedTest(2)
  void eachTestFindsTheScheduleAndTheGroup() {
    redis.advance(Duration.ofDays(1));

    assertThat(redis.call("JOB.TAKE", "reports", "COUNT", 9).asList()).hasSize(1);
    assertThat(template.opsForStream().destroyGroup("orders", "readers")).isTrue();
  }
}
