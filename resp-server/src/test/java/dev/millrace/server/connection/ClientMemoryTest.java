package dev.millrace.server.connection;

import static dev.millrace.server.Wire.array;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.broker.internal.config.HeapShares;
import dev.millrace.broker.internal.engine.Engine;
import dev.millrace.server.TestServer;
import dev.millrace.server.Wire;
import java.io.IOException;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ClientMemoryTest {
  private static final String LARGE = "x".repeat(600_000);

  @Test
  void theLargestGoesAndTheOthersStay() throws IOException {
    try (TestServer test = new TestServer("maxmemory-clients", "1mb")) {
      Wire large = queue(test.connect(), LARGE + "x".repeat(100_000));
      Wire small = queue(test.connect(), LARGE.substring(200_000));
      assertThat(large.readToEnd()).isEmpty();
      small.send("EXEC\r\n").expect("*1\r\n+OK\r\n");
      assertThat(test.broker.call("INFO").asString()).contains("evicted_clients:1");
    }
  }

  @Test
  void anExemptClientStays() throws IOException {
    try (TestServer test = new TestServer("maxmemory-clients", "100kb")) {
      Wire exempt = test.connect();
      exempt.send("CLIENT NO-EVICT ON\r\n").expect("+OK\r\n");
      queue(exempt, LARGE).send("EXEC\r\n").expect("*1\r\n+OK\r\n");
    }
  }

  @Test
  void anExemptClientIsCountedAndGoesLastWhenTheHeapIsAtStake() throws IOException {
    try (TestServer test = new TestServer()) {
      Engine engine = test.broker.unwrap(Engine.class);
      engine.run(
          () -> {
            engine.settings().setHeap(new HeapShares(8 << 20));
            engine.memory().configure();
          });
      Wire largest = queue(connectExempt(test), LARGE + "x".repeat(100_000));
      Wire ordinary = queue(test.connect(), LARGE.substring(200_000));
      Wire second = queue(connectExempt(test), LARGE);
      assertThat(ordinary.readToEnd()).isEmpty();
      Wire third = queue(connectExempt(test), LARGE);
      assertThat(largest.readToEnd()).isEmpty();
      second.send("EXEC\r\n").expect("*1\r\n+OK\r\n");
      third.send("EXEC\r\n").expect("*1\r\n+OK\r\n");
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"WATCH %s", "SUBSCRIBE %s", "PSUBSCRIBE %s", "BLPOP %s 0"})
  void whatASessionHoldsCounts(String command) throws IOException {
    try (TestServer test = new TestServer("maxmemory-clients", "200kb")) {
      String names =
          IntStream.range(0, 3000).mapToObj(Integer::toString).collect(Collectors.joining(" "));
      test.connect().send(command.formatted(names) + "\r\n").readToEnd();
      assertThat(test.broker.call("INFO").asString())
          .contains("evicted_clients:1", "mem_clients_normal:0");
    }
  }

  @Test
  void aReplyPastTheLimitEndsItsConnectionButCompletesItsTransaction() throws IOException {
    try (TestServer test = new TestServer("maxmemory-clients", "10%")) {
      test.broker.call("CONFIG", "SET", "maxmemory", "10mb");
      test.broker.call("SET", "k", LARGE);
      Wire reader = test.connect();
      reader.send("MULTI\r\n" + "GET k\r\n".repeat(10) + "SET done 1\r\nEXEC\r\n");
      assertThat(reader.readToEnd()).doesNotContain("xxx");
      assertThat(test.broker.call("EXISTS", "done").asLong()).isEqualTo(1);
    }
  }

  private static Wire connectExempt(TestServer test) throws IOException {
    return test.connect().send("CLIENT NO-EVICT ON\r\n").expect("+OK\r\n");
  }

  private static Wire queue(Wire wire, String value) throws IOException {
    wire.send("MULTI\r\n" + array("SET", "k", value)).expect("+OK\r\n+QUEUED\r\n");
    return wire;
  }
}
