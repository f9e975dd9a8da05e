package example;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.data.redis.core.StringRedisTemplate;
import org.springframework.data.redis.core.script.RedisScript;

/** Uses the features that stand on libraries whose versions Spring Boot chooses. */
class LibrariesTest extends RedisTestBase {
  @Autowired StringRedisTemplate template;

  @Test
  void scriptsAndSketchesWork() {
    RedisScript<String> script =
        RedisScript.of("return cjson.encode({redis.call('INCR', KEYS[1])})", String.class);
    assertThat(template.execute(script, List.of("visits"))).isEqualTo("[1]");

    template.opsForHyperLogLog().add("seen", "a", "b", "a");
    assertThat(template.opsForHyperLogLog().size("seen")).isEqualTo(2);
  }

  @Test
  void anExpiryRouteReadsJson() {
    redis.call("EXPIRY.ROUTE", "SET", "orders", "order:*", "other", "WHEN", "/state", "new", "new");
    template.opsForValue().set("order:1", "{\"state\":\"new\"}", Duration.ofMinutes(1));

    redis.advance(Duration.ofMinutes(1));

    assertThat(redis.call("JOB.TAKE", "new").asList()).hasSize(1);
  }
}
