package dev.millrace.cluster.crossshard;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.broker.Broker;
import dev.millrace.broker.Reply;
import dev.millrace.broker.internal.bytes.Bytes;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class OutboxBatchTest {
  @ParameterizedTest
  @ValueSource(ints = {1, 3})
  void jobsThatAreForwardedAgainInOtherBatchesAreAddedOnce(int partitions) {
    List<byte[]> keys = IntStream.range(0, partitions).mapToObj(i -> Bytes.of("q" + i)).toList();
    try (Broker broker = Broker.inMemory()) {
      // Each round drains the target, which leaves no tombstone to know a repeat by.
      assertThat(forward(broker, keys, "ab:2", "ab:9", "ab:3", "cd:2", "00ff")).isEqualTo(5);
      assertThat(forward(broker, keys, "ab:1", "ab:2", "ab:3", "ab:4", "cd:2")).isEqualTo(2);
      assertThat(forward(broker, keys, "ab:9", "ab:6", "ab:1")).isEqualTo(1);
    }
  }

  private static long forward(Broker broker, List<byte[]> keys, String... ids) {
    broker.call("DEL", "outbox");
    for (String id : ids) {
      broker.call("JOB.ADD", "outbox", "x", "ID", id);
    }
    Reply taken = broker.call("JOB.TAKE", "outbox", "COUNT", ids.length);
    for (OutboxBatch batch : OutboxBatch.of(taken, keys.size())) {
      broker.call("JOB.MADD", batch.arguments(keys).toArray());
    }
    return keys.stream().mapToLong(key -> broker.call("QUEUE.DRAIN", (Object) key).asLong()).sum();
  }
}
