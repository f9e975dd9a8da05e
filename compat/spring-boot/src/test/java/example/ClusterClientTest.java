package example;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.server.junit.MillraceServer;
import dev.millrace.server.junit.MillraceTest;
import io.lettuce.core.cluster.RedisClusterClient;
import io.lettuce.core.cluster.api.StatefulRedisClusterConnection;
import java.util.Map;
import org.junit.jupiter.api.Test;

@MillraceTest(cluster = true, password = "secret")
class ClusterClientTest {
  @Test
  void lettuceFindsTheNodeAndSplitsByHashSlot(MillraceServer redis) {
    try (RedisClusterClient client = RedisClusterClient.create(redis.url());
        StatefulRedisClusterConnection<String, String> connection = client.connect()) {
      connection.sync().mset(Map.of("a", "1", "b", "2"));
    }
    assertThat(redis.received("MSET")).hasSize(2);
    assertThat(redis.get("b")).contains("2");
  }
}
