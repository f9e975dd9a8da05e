package example;

import dev.millrace.server.junit.MillraceServer;
import dev.millrace.server.junit.MillraceTest;
import org.springframework.boot.test.context.SpringBootTest;
import org.springframework.test.context.DynamicPropertyRegistry;
import org.springframework.test.context.DynamicPropertySource;

@SpringBootTest
@MillraceTest
abstract class RedisTestBase {
  static MillraceServer redis;

  @DynamicPropertySource
  static void redisProperties(DynamicPropertyRegistry registry) {
    registry.add("spring.data.redis.url", redis::url);
  }
}
