package dev.millrace.broker.internal.handler.list;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.broker.Reply;
import dev.millrace.broker.TestBroker;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

class ListCommandsTest {
  private final TestBroker broker = new TestBroker();

  @AfterEach
  void checkDurability() {
    broker.close();
  }

  @Test
  void elementsAreFoundAndEditedFromEitherEnd() {
    broker.expect(
        """
        LPUSHX l a => 0
        RPUSH l a b c a b a => 6
        LPOS l a RANK -2 COUNT 0 => [3, 0]
        LPOS l c MAXLEN 2 => nil
        LINSERT l AFTER c d => 7
        LINSERT l BEFORE z d => -1
        LREM l -2 a => 2
        LSET l -1 e => OK
        LSET l 5 e => -ERR index out of range
        LRANGE l -100 100 => ["a", "b", "c", "d", "e"]
        LMOVE l l LEFT RIGHT => "a"
        LMPOP 2 missing l RIGHT COUNT 2 => ["l", ["a", "e"]]
        LTRIM l 1 0 => OK
        EXISTS l => 0
        """);
  }

  @Test
  void aTrimThatKeepsAllStillBreaksAWatch() {
    broker.expect(
        """
        RPUSH l a => 1
        WATCH l => OK
        LTRIM l 0 -1 => OK
        MULTI => OK
        EXEC => nil
        """);
  }

  @Test
  void aMoveToTheWrongTypeLosesNothing() {
    broker.expect(
        """
        RPUSH l a => 1
        SET s x => OK
        RPOPLPUSH l s => -WRONGTYPE Operation against a key holding the wrong kind of value
        LLEN l => 1
        """);
  }

  @Test
  void waitersAreServedInArrivalOrderOnceThePushIsWhole() {
    CompletableFuture<Reply> first = broker.start("BLPOP other q 0");
    CompletableFuture<Reply> second = broker.start("BRPOP q 0");
    CompletableFuture<Reply> third = broker.start("BLMPOP 0 1 q LEFT COUNT 5");
    broker.expect("LPUSH q a b => 2");
    assertThat(first.join()).hasToString("[\"q\", \"b\"]");
    assertThat(second.join()).hasToString("[\"q\", \"a\"]");
    assertThat(third).isNotDone();
    broker.expect("RPUSH q c d => 2");
    assertThat(third.join()).hasToString("[\"q\", [\"c\", \"d\"]]");
  }

  @Test
  void oneMoveWakesTheNext() {
    CompletableFuture<Reply> last = broker.start("BLPOP c 0");
    CompletableFuture<Reply> middle = broker.start("BLMOVE b c LEFT LEFT 0");
    CompletableFuture<Reply> first = broker.start("BRPOPLPUSH a b 0");
    broker.expect("LPUSH a job => 1");
    assertThat(List.of(first.join(), middle.join(), last.join()))
        .hasToString("[\"job\", \"job\", [\"c\", \"job\"]]");
    broker.expect("DBSIZE => 0");
  }

  @Test
  void aWaiterThatTimedOutTakesNothing() {
    CompletableFuture<Reply> waiter = broker.start("BLPOP q 0.5");
    broker.advance(Duration.ofMillis(499));
    assertThat(waiter).isNotDone();
    broker.advance(Duration.ofMillis(1));
    assertThat(waiter.join()).hasToString("nil");
    broker.expect("LPUSH q a => 1\nLLEN q => 1");
  }
}
