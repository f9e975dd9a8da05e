package dev.millrace.broker.internal.handler.hash;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.broker.Subscription;
import dev.millrace.broker.TestBroker;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

class HashCommandsTest {
  private final TestBroker broker = new TestBroker();

  @AfterEach
  void checkDurability() {
    broker.close();
  }

  @Test
  void aSmallHashKeepsTheOrderOfAdding() {
    broker.expect(
        """
        HSET h z 1 a 2 m 3 a 4 => 3
        HSETNX h z 9 => 0
        HDEL h z z missing => 1
        HINCRBY h z -5 => -5
        HINCRBYFLOAT h a 0.5 => "4.5"
        HKEYS h => ["a", "m", "z"]
        HVALS h => ["4.5", "3", "-5"]
        HMGET h m missing => ["3", nil]
        HSTRLEN h a => 3
        HSCAN h 0 COUNT 1 MATCH [mz] NOVALUES => ["0", ["m", "z"]]
        HGETDEL h FIELDS 4 a m z z => ["4.5", "3", "-5", nil]
        EXISTS h => 0
        """);
  }

  @Test
  void aRefusedWriteLeavesNoKey() {
    broker.expect(
        """
        HSET h a 1 b => -ERR wrong number of arguments for 'hset' command
        HINCRBYFLOAT h a inf => -ERR value is NaN or Infinity
        HSETEX h FXX FIELDS 1 a 1 => 0
        HSETEX h EX -1 FIELDS 1 a 1 => -ERR invalid expire time, must be >= 0
        HSETEX h FIELDS 2 a 1 => -ERR wrong number of arguments
        HSETEX h PXAT 1 FIELDS 1 a 1 => 1
        DBSIZE => 0
        """);
  }

  @Test
  void deadlinesFollowTheirConditions() {
    broker.expect(
        """
        HSET h a 1 b 2 c 3 => 3
        HPEXPIRE h 1400 FIELDS 2 c missing => [1, -2]
        HEXPIRE h 9 GT FIELDS 2 b c => [0, 1]
        HEXPIRE h 5 FIELDS 2 b c NX => [1, 0]
        HEXPIRE h 5 NX XX FIELDS 1 a => -ERR Multiple condition flags specified
        HKEYS h => ["b", "c", "a"]
        HINCRBY h b 1 => 3
        HSETEX h KEEPTTL FIELDS 1 b 4 => 1
        HSET h c 5 => 0
        HGETEX h PX 1400 FIELDS 1 a => ["1"]
        HTTL h FIELDS 4 a b c missing => [2, 5, -1, -2]
        HPERSIST h FIELDS 2 b c => [1, -1]
        HEXPIRE h 0 FIELDS 1 c => [2]
        """);
  }

  @Test
  void fieldsExpireUnreadAndAreAnnounced() {
    List<String> heard = new CopyOnWriteArrayList<>();
    broker.run("CONFIG SET notify-keyspace-events ShgK");
    Subscription events = broker.broker().psubscribe(message -> heard.add(message.text()), "*");
    broker.run("HSETEX h PX 10 FIELDS 2 a 1 bb 2");
    broker.run("HPEXPIRE h 20 FIELDS 1 a");
    assertThat(broker.run("INFO keyspace")).contains("subexpiry=1");
    broker.advance(Duration.ofMillis(10));
    broker.advance(Duration.ofMillis(10));
    events.close();
    events.ended().join();
    assertThat(String.join(" ", heard))
        .isEqualTo(
            "hset hset|1:a,2:bb hexpire hexpire|1:a,2:bb hexpire hexpire|1:a"
                + " hexpired hexpired|2:bb hexpired hexpired|1:a del");
    assertThat(broker.run("INFO stats")).contains("expired_subkeys:2");
  }

  @Test
  void deadlinesSurviveARenameACopyAndARestart() {
    broker.expect(
        """
        HSETEX h EX 10 FIELDS 2 a 1 b 2 => 1
        COPY h twin => 1
        HPERSIST twin FIELDS 1 a => [1]
        RENAME h moved => OK
        """);
    broker.restart(Duration.ofSeconds(4));
    broker.expect("HTTL moved FIELDS 1 a => [6]");
    broker.advance(Duration.ofSeconds(6));
    broker.expect("KEYS * => [\"twin\"]\nHKEYS twin => [\"a\"]");
  }

  @Test
  void aMassOfOverdueFieldsIsHiddenAndThenRemovedInSteps() {
    IntStream.range(0, 5_000).forEach(i -> broker.run("HSETEX h PX 5 FIELDS 1 f" + i + " 7"));
    broker.run("HSET h kept 1");
    broker.expect(
        """
        MULTI => OK
        HLEN h => QUEUED
        HGET h f1 => QUEUED
        HTTL h FIELDS 1 f1 => QUEUED
        HVALS h => QUEUED
        HRANDFIELD h -2 => QUEUED
        HSCAN h 0 COUNT 9999 => QUEUED
        HINCRBY h f0 1 => QUEUED
        INFO stats => QUEUED
        """);
    assertThat(broker.runLate(Duration.ofMillis(5), "EXEC"))
        .startsWith(
            """
            [1, nil, [-2], ["1"], ["kept", "kept"], ["0", ["kept", "1"]], 1, \
            """)
        .contains("expired_subkeys:257");
    broker.advance(Duration.ZERO);
    assertThat(broker.run("INFO stats")).contains("expired_subkeys:5000");
    broker.expect("HTTL h FIELDS 1 f0 => [-1]");
  }
}
