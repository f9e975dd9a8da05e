package dev.millrace.broker;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.broker.internal.journal.Durability;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.Test;

/** How the engine follows its journal. */
class DurabilityTest {
  private final TestBroker broker = new TestBroker();

  @Test
  void noReplyLeavesBeforeWhatItShowsIsDurable() {
    CompletableFuture<Reply> pop = broker.start("BLPOP queue 0");
    broker.journal().holdSyncs();
    List<CompletableFuture<Reply>> held =
        List.of(pop, broker.start("RPUSH queue a b"), broker.start("LLEN queue"));
    assertThat(held).noneMatch(CompletableFuture::isDone);
    broker.journal().releaseSyncs(Durability.DURABLE);
    assertThat(held)
        .map(reply -> reply.join().toString())
        .containsExactly("[\"queue\", \"a\"]", "2", "1");
    broker.close();
  }

  @Test
  void aLostRecordIsNeitherAcknowledgedNorAnnounced() {
    List<ChannelMessage> heard = new CopyOnWriteArrayList<>();
    broker.run("CONFIG SET notify-keyspace-events KA");
    Subscription subscription = broker.broker().psubscribe(heard::add, "*");
    broker.journal().holdSyncs();
    CompletableFuture<Reply> write = broker.start("SET key value");
    broker.journal().releaseSyncs(Durability.LOST);
    assertThatThrownBy(write::join).hasMessageContaining("MISCONF");
    assertThatThrownBy(subscription.ended()::join).hasMessageContaining("MISCONF");
    assertThat(heard).isEmpty();
    broker.broker().close();
  }

  @Test
  void aTransactionIsOneRecord() {
    broker.run("MULTI");
    for (int i = 0; i < 100; i++) {
      broker.call("SET", i, new byte[10_000]);
    }
    broker.run("EXEC");
    assertThat(broker.journal().records()).hasSize(1);
    broker.close();
  }

  @Test
  void refusedWritesRunNothingWhileReadsGoOn() {
    broker.expect(
        """
        SET lasting 1 => OK
        SET passing 1 EX 1 => OK
        MULTI => OK
        DEL lasting => QUEUED
        """);
    broker.journal().refuseWrites("the disk is full");
    int records = broker.journal().records().size();
    broker.advance(Duration.ofSeconds(2));
    broker.expect(
        """
        EXEC => -EXECABORT Transaction discarded because of: MISCONF Writes are refused: the disk is full
        INCR lasting => -MISCONF Writes are refused: the disk is full
        GET lasting => "1"
        GET passing => nil
        """);
    assertThat(broker.journal().records()).hasSize(records);
    broker.journal().refuseWrites(null);
    broker.advance(Duration.ZERO);
    broker.expect("DBSIZE => 1");
    broker.close();
  }

  @Test
  void deadlinesRunOnWhileTheBrokerIsDown() {
    broker.expect(
        """
        SET short 1 EX 10 => OK
        INCR short => 2
        SET long 1 EX 100 => OK
        """);
    broker.restart(Duration.ofSeconds(30));
    broker.expect(
        """
        GET short => nil
        TTL long => 70
        """);
    broker.close();
  }
}
