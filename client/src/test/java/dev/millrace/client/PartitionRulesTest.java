package dev.millrace.client;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.broker.Broker;
import dev.millrace.broker.internal.jobs.PartitionRules;
import dev.millrace.client.transport.InProcessTransport;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * The client's jar runs without the broker's, so each has a pattern for a partition's key. These
 * tests fail if the two patterns come to differ.
 */
class PartitionRulesTest {
  private final Broker broker = Broker.inMemory();
  private final JobClient client = JobClient.on(new InProcessTransport(broker));

  @AfterEach
  void close() {
    client.close();
    broker.close();
  }

  @ParameterizedTest
  @ValueSource(strings = {"work", "work#1", "a}#2}", "two\nlines", "grüße"})
  void theClientReadsTheNameOutOfEveryKeyThatTheBrokerMakes(String name) {
    JobQueue<String> queue = client.shardedQueue(name, String.class, PartitionRules.MAX_COUNT);
    String id = queue.add("x");

    assertThat(queue.keys()).hasSize(PartitionRules.MAX_COUNT);
    assertThat(client.queueNames()).containsExactly(name);
    assertThat(queue.get(id)).isPresent();
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "q#7{1}",
        "q#999{12}",
        "q#1000{1}",
        "q#7{x}",
        "q#7{}",
        "q#{1}",
        "#7{1}",
        "{a}q#7{1}",
        "q#7{1}x",
        "q7{1}"
      })
  void bothTakeTheSameKeysForPartitions(String key) {
    // The first id of a plain queue is @1, and that of a partition also has its index.
    boolean isPartition = !broker.call("JOB.ADD", key, "x").asString().equals("@1");

    assertThat(client.queueNames()).isEqualTo(List.of(isPartition ? "q" : key));
  }
}
