package dev.millrace.broker.internal.handler.transaction;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.broker.Reply;
import dev.millrace.broker.TestBroker;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class TransactionCommandsTest {
  @AutoClose private final TestBroker broker = new TestBroker();

  @Test
  void anErrorWhileRunningLeavesTheOtherCommandsDone() {
    broker.expect(
        """
        MULTI => OK
        SET a x => QUEUED
        INCR a => QUEUED
        BLPOP nothing 0 => QUEUED
        EXEC => [OK, -ERR value is not an integer or out of range, nil]
        """);
  }

  @Test
  void anErrorWhileQueueingRunsNothing() {
    broker.expect(
        """
        MULTI => OK
        SET a x => QUEUED
        """);
    assertThat(broker.run("NOSUCH a")).startsWith("-ERR unknown command 'NOSUCH'");
    broker.expect(
        """
        EXEC => -EXECABORT Transaction discarded because of previous errors.
        EXISTS a => 0
        """);
  }

  @ParameterizedTest
  @CsvSource({
    "RPUSH list y, nil",
    "EXPIRE list 10, nil",
    "RENAME list other, nil",
    "SET absent 1, nil",
    "FLUSHALL, nil",
    "SWAPDB 0 1, nil",
    "LREM list 0 missing, []",
    "DEL absent, []",
    "SWAPDB 2 3, []"
  })
  void onlyARealChangeDisturbsAWatch(String change, String outcome) {
    broker.run("RPUSH list x");
    broker.run("WATCH list absent");
    broker.start(change).join();
    broker.run("MULTI");
    assertThat(broker.run("EXEC")).isEqualTo(outcome);
  }

  @Test
  void expiryDisturbsAWatch() {
    broker.run("SET key 1 EX 1");
    broker.run("WATCH key");
    broker.advance(Duration.ofSeconds(1));
    broker.run("MULTI");
    broker.expect("EXEC => nil");
  }

  @Test
  void aBlockedClientNeverSeesHalfATransaction() {
    CompletableFuture<Reply> pop = broker.start("BLPOP queue 0");
    broker.expect(
        """
        MULTI => OK
        RPUSH queue withdrawn => QUEUED
        DEL queue => QUEUED
        RPUSH queue final => QUEUED
        EXEC => [1, 1, 1]
        """);
    assertThat(pop.join().asStrings()).containsExactly("queue", "final");
  }
}
