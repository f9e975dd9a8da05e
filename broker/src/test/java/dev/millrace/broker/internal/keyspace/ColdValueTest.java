package dev.millrace.broker.internal.keyspace;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.broker.TestBroker;
import dev.millrace.broker.internal.config.HeapShares;
import dev.millrace.broker.internal.engine.Engine;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Commands on strings and hashes that have moved to disk whole. */
class ColdValueTest {
  private static final String DAMAGED =
      "ERR stored data is damaged: block 0 of the-file is damaged";

  private final TestBroker broker = TestBroker.allCold();

  @BeforeEach
  void fill() {
    broker.expect(
        """
        SET s text => OK
        HSET h field value => 1
        SADD set member => 1
        """);
    assertThat(broker.blocks().writes()).isEqualTo(2);
  }

  @AfterEach
  void close() {
    broker.blocks().damage(false);
    broker.close();
  }

  @Test
  void commandsThatNeedNoContentReadNoBlock() {
    broker.expect(
        """
        EXISTS s h => 2
        TOUCH s h => 2
        TYPE h => hash
        STRLEN s => 4
        EXPIRE s 100 => 1
        TTL s => 100
        STRLEN s => 4
        PERSIST s => 1
        OBJECT REFCOUNT h => 1
        SCAN 0 TYPE hash => ["0", ["h"]]
        SETNX s other => 0
        MSETNX s other => 0
        MGET h missing => [nil, nil]
        SORT set BY nosort GET h* => [nil]
        COPY h copy => 1
        RENAME copy moved => OK
        MOVE moved 1 => 1
        COPY s copy => 1
        SET copy other => OK
        BITOP AND copy missing => 0
        COPY h gone => 1
        DEL gone => 1
        """);
    for (String line :
        new String[] {
          "GET h", "STRLEN h", "HGET s f", "LPUSH h e", "ZUNION 1 s", "XLEN h", "SORT s"
        }) {
      assertThat(broker.run(line)).as(line).startsWith("-WRONGTYPE");
    }
    assertThat(broker.call("MEMORY", "USAGE", "h").asLong()).isGreaterThan(10);
    assertThat(broker.blocks().reads()).isZero();
  }

  @Test
  void aDamagedValueFailsOnlyTheCommandThatNeedsIt() {
    broker.blocks().damage(true);
    for (String line : new String[] {"GET s", "MGET missing s", "APPEND s more", "GETDEL s"}) {
      assertThat(broker.run(line)).as(line).isEqualTo("-" + DAMAGED);
    }
    broker.run("MULTI");
    broker.run("INCR n");
    broker.run("MGET n s");
    broker.run("INCR n");
    broker.run("MGET s n");
    assertThat(broker.run("EXEC")).isEqualTo("[1, -%1$s, 2, -%1$s]".formatted(DAMAGED));
    String script = "redis.call('sadd','set','more') return redis.pcall('mget','set','s').err";
    assertThat(broker.call("EVAL", script, 0).asString()).isEqualTo(DAMAGED);
    broker.blocks().damage(false);
    broker.expect(
        """
        MGET s n => ["text", "2"]
        SCARD set => 2
        """);
  }

  @Test
  void aRoutedListIsKeptWithoutBeingRead() {
    broker.run("EXPIRY.ROUTE SET r l q");
    broker.run("RPUSH l a b");
    broker.run("PEXPIRE l 5");
    broker.advance(Duration.ofMillis(10));
    assertThat(broker.blocks().reads()).isZero();
    broker.expect(
        """
        EXISTS l => 0
        TTL l:expired => -1
        LRANGE l:expired 0 -1 => ["a", "b"]
        """);
    assertThat(broker.run("JOB.TAKE q")).contains("l:expired");
  }

  @Test
  void sourcesThatOutgrowTheHeapAreRefused() {
    broker.call("SET", "large", "x".repeat(1 << 19));
    Engine engine = broker.broker().unwrap(Engine.class);
    engine.run(() -> engine.settings().setHeap(new HeapShares(8 << 20)));
    for (String command : List.of("BITOP OR result", "MGET")) {
      assertThat(broker.run(command + " large".repeat(20))).startsWith("-OOM the Java heap");
    }
    engine.run(() -> engine.settings().setHeap(HeapShares.WHOLE));
  }

  @Test
  void aRoutedKeyWaitsWhileItsValueIsDamaged() {
    broker.run("EXPIRY.ROUTE SET r s q");
    broker.run("PEXPIRE s 5");
    broker.blocks().damage(true);
    broker.advance(Duration.ofMillis(10));
    assertThat(broker.run("EXISTS s q")).isEqualTo("1");
    broker.blocks().damage(false);
    broker.advance(Duration.ofSeconds(2));
    assertThat(broker.run("JOB.TAKE q")).contains("text");
  }
}
