package dev.millrace.broker.internal.handler.admin;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.broker.BrokerConnection;
import dev.millrace.broker.BrokerException;
import dev.millrace.broker.Reply;
import dev.millrace.broker.TestBroker;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

class ClientCommandsTest {
  private final TestBroker broker = new TestBroker();
  private final BrokerConnection other = broker.broker().connect();

  @AfterEach
  void close() {
    broker.close();
  }

  @Test
  void listsRealValues() {
    other.call("CLIENT", "SETNAME", "worker");
    broker.advance(Duration.ofSeconds(5));
    other.call("SELECT", 3);
    assertThat(other.callAsync("BLPOP", "jobs", 0)).isNotDone();
    broker.advance(Duration.ofSeconds(2));
    assertThat(broker.run("CLIENT LIST"))
        .contains("name=worker age=7 idle=2 flags=b db=3 ", "cmd=blpop");
    assertThat(broker.run("CLIENT SETNAME a\nid=9")).startsWith("-ERR Client names cannot");
  }

  @Test
  void unblocksWithATimeoutOrAnError() {
    long id = other.call("CLIENT", "ID").asLong();
    CompletableFuture<Reply> pop = other.callAsync("BLPOP", "jobs", 0);
    broker.expect("CLIENT UNBLOCK " + id + " => 1");
    assertThat(pop.join()).hasToString("nil");
    pop = other.callAsync("WAIT", 1, 0);
    broker.expect("CLIENT UNBLOCK " + id + " ERROR => 1");
    assertThatThrownBy(pop::join).hasMessageContaining("UNBLOCKED");
    broker.expect("CLIENT UNBLOCK " + id + " => 0");
  }

  @Test
  void onlyItsIdKillsAnInProcessClient() {
    long id = other.call("CLIENT", "ID").asLong();
    broker.expect("CLIENT KILL TYPE normal => 0\nCLIENT KILL ID " + id + " => 1");
    assertThatThrownBy(() -> other.call("PING")).isInstanceOf(BrokerException.class);
  }

  @Test
  void aTransactionThatKillsItsOwnClientRunsToItsEnd() {
    long id = other.call("CLIENT", "ID").asLong();
    for (String line :
        List.of("SELECT 2", "MULTI", "CLIENT KILL ID " + id + " SKIPME no", "SET a 1")) {
      TestBroker.run(other, line);
    }
    assertThat(other.call("EXEC")).hasToString("[1, OK]");
    broker.expect("EXISTS a => 0\nSELECT 2 => OK\nEXISTS a => 1");
  }

  @Test
  void aPauseOfWritesHoldsThemInOrderAndStopsExpiry() {
    broker.run("SET brief x PX 10");
    broker.run("CLIENT PAUSE 100 WRITE");
    CompletableFuture<Reply> first = broker.start("RPUSH list a");
    CompletableFuture<Reply> second =
        other.callAsync("EVAL", "return redis.call('rpush','list','b')", 0);
    broker.advance(Duration.ofMillis(99));
    broker.expect("GET brief => nil\nLLEN list => 0");
    assertThat(broker.call("EVAL", "#!lua flags=no-writes\nreturn 7", 0).asLong()).isEqualTo(7);
    assertThat(broker.run("INFO stats")).contains("expired_keys:0");
    broker.advance(Duration.ofMillis(1));
    assertThat(List.of(first.join(), second.join())).hasToString("[1, 2]");
    assertThat(broker.run("INFO stats")).contains("expired_keys:1");
  }

  @Test
  void unpausingRunsTheHeldCommandsOfClientsThatStayed() {
    broker.run("CLIENT PAUSE 100000 WRITE");
    CompletableFuture<Reply> kept = broker.start("INCR a");
    CompletableFuture<Reply> abandoned = other.callAsync("INCR", "a");
    other.close();
    broker.expect("CLIENT UNPAUSE => OK\nGET a => \"1\"");
    assertThat(kept.join().asLong()).isOne();
    assertThatThrownBy(abandoned::join).hasCauseInstanceOf(BrokerException.class);
  }

  @Test
  void waitingForReplicasRunsOutOfTime() {
    broker.expect("WAIT 0 0 => 0\nWAITAOF 0 0 0 => [1, 0]");
    CompletableFuture<Reply> wait = broker.start("WAITAOF 1 1 50");
    assertThat(wait).isNotDone();
    broker.advance(Duration.ofMillis(50));
    assertThat(wait.join()).hasToString("[1, 0]");
  }
}
