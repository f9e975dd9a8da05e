package dev.millrace.broker.internal.handler.sortedset;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.broker.Reply;
import dev.millrace.broker.TestBroker;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

class SortedSetCommandsTest {
  private final TestBroker broker = new TestBroker();

  @AfterEach
  void close() {
    broker.close();
  }

  @Test
  void addsUnderConditions() {
    broker.expect(
        """
        ZADD z XX 1 a => 0
        EXISTS z => 0
        ZADD z 1 a 2 b => 2
        ZADD z NX 5 a 3 c => 1
        ZADD z GT CH 0 a 9 b => 1
        ZADD z LT CH 0 a 10 b => 1
        ZRANGE z 0 -1 => ["a", "c", "b"]
        ZADD z NX XX 1 a => -ERR XX and NX options at the same time are not compatible
        ZADD z 1 d x e => -ERR value is not a valid float
        ZCARD z => 3
        ZADD z inf a => 0
        ZINCRBY z -inf a => -ERR resulting score is not a number (NaN)
        """);
  }

  @Test
  void readsAndRemovesRanges() {
    broker.expect(
        """
        ZADD z 1 a 2 b 3 c 4 d => 4
        ZRANGE z (1 +inf BYSCORE LIMIT 1 5 => ["c", "d"]
        ZREVRANGEBYSCORE z 3 -inf LIMIT 0 2 => ["c", "b"]
        ZREVRANGE z -2 9 => ["b", "a"]
        ZCOUNT z 2 (4 => 2
        ZCOUNT z x 1 => -ERR min or max is not a float
        ZREVRANK z a => 3
        ZRANGESTORE copy z 1 2 => 2
        ZREMRANGEBYSCORE z -inf 2 => 2
        ZREMRANGEBYRANK z 0 -1 => 2
        EXISTS z => 0
        ZADD words 0 a 0 b 0 c => 3
        ZRANGEBYLEX words (a + => ["b", "c"]
        ZLEXCOUNT words a b => -ERR min or max not valid string range item
        ZREMRANGEBYLEX words - [b => 2
        """);
  }

  @Test
  void combinesSets() {
    broker.expect(
        """
        ZADD x 1 a 2 b 3 c => 3
        ZADD y 10 a 1 d => 2
        ZUNION 2 x y => ["d", "b", "c", "a"]
        ZUNION 2 x y WEIGHTS -1 1 AGGREGATE MIN => ["c", "b", "a", "d"]
        ZUNION 2 x y AGGREGATE COUNT => ["b", "c", "d", "a"]
        ZINTER 2 x y => ["a"]
        ZINTERCARD 2 x x LIMIT 2 => 2
        ZDIFF 3 x missing y => ["b", "c"]
        SADD plain a e => 2
        ZINTER 2 x plain WITHSCORES => [["a", 2.0]]
        ZDIFF 2 plain x WITHSCORES => [["e", 1.0]]
        ZDIFFSTORE x 2 x x => 0
        EXISTS x => 0
        ZUNION 0 x => -ERR at least 1 input key is needed for 'zunion' command
        """);
  }

  @Test
  void servesWaitersInArrivalOrder() {
    CompletableFuture<Reply> first = broker.start("BZPOPMAX other z 0");
    CompletableFuture<Reply> second = broker.start("BZPOPMIN z 0");
    CompletableFuture<Reply> third = broker.start("BZMPOP 0.25 1 z MIN");
    broker.expect("ZADD z 1 a 2 b => 2");
    assertThat(first.join().asList().get(1).asString()).isEqualTo("b");
    assertThat(second.join().asList().get(1).asString()).isEqualTo("a");
    broker.advance(Duration.ofMillis(249));
    assertThat(third).isNotDone();
    broker.advance(Duration.ofMillis(2));
    assertThat(third.join().isNil()).isTrue();
  }
}
