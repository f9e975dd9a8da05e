package dev.millrace.broker;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.broker.internal.command.CommandSpec;
import dev.millrace.broker.internal.command.CommandTable;
import dev.millrace.broker.internal.engine.Engine;
import java.util.List;
import org.junit.jupiter.api.Test;

/** A broker in memory declares its commands only as they are sought. */
class FamiliesTest {
  @Test
  void aScriptOrTransactionCanBeTheFirstToNeedAFamily() {
    try (Broker broker = Broker.inMemory();
        BrokerConnection connection = broker.connect()) {
      connection.call("MULTI");
      connection.call("HSET", "h", "f", "v");
      connection.call("EVAL", "return redis.call('XADD', 's', '1-1', 'f', 'v')", 0);
      assertThat(connection.call("EXEC")).hasToString("[1, \"1-1\"]");
      assertThat(broker.call("INFO", "commandstats").asString()).contains("cmdstat_multi:calls=1");
    }
  }

  @Test
  void itEndsWithTheCommandsOfABrokerThatStores() {
    try (Broker lazy = Broker.inMemory();
        TestBroker eager = new TestBroker()) {
      assertThat(names(lazy))
          .isEqualTo(names(eager.broker()))
          .hasSizeLessThan(CommandTable.CAPACITY);
    }
  }

  private static List<String> names(Broker broker) {
    return broker.unwrap(Engine.class).commands().all().stream().map(CommandSpec::name).toList();
  }
}
