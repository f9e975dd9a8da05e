package dev.millrace.broker.internal.handler.set;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.broker.TestBroker;
import java.util.HashSet;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

class SetCommandsTest {
  private final TestBroker broker = new TestBroker();

  @AfterEach
  void checkDurability() {
    broker.close();
  }

  @Test
  void integersComeSortedUntilTextJoinsThem() {
    broker.expect(
        """
        SADD s 10 -3 2 2 => 3
        SMEMBERS s => ["-3", "2", "10"]
        SMISMEMBER s 2 02 => [1, 0]
        OBJECT ENCODING s => "intset"
        SADD s x 0 => 2
        SREM s x => 1
        SMEMBERS s => ["-3", "2", "10", "0"]
        OBJECT ENCODING s => "listpack"
        SUNIONSTORE sorted s => 4
        SSCAN sorted 0 => ["0", ["-3", "0", "2", "10"]]
        """);
  }

  @Test
  void aMoveChangesBothSetsOrNeither() {
    broker.expect(
        """
        SADD s a => 1
        SET text x => OK
        SMOVE s text a => -WRONGTYPE Operation against a key holding the wrong kind of value
        SMOVE s s a => 1
        SMOVE s t b => 0
        SMOVE s t a => 1
        EXISTS s => 0
        SPOP t 9 => ["a"]
        EXISTS t => 0
        """);
  }

  @Test
  void setsCombineWithMissingKeysAsEmpty() {
    broker.expect(
        """
        SADD a 1 2 3 4 5 => 5
        SADD b 4 5 6 => 3
        SADD c 1 => 1
        SINTER a b => ["4", "5"]
        SINTERCARD 2 a b LIMIT 1 => 1
        SINTERCARD 3 a b => -ERR Number of keys can't be greater than number of args
        SDIFF a b c missing c b => ["2", "3"]
        SDIFFSTORE a a c => 4
        SUNION a missing b => ["2", "3", "4", "5", "6"]
        SINTERSTORE c a missing => 0
        EXISTS c => 0
        """);
  }

  @Test
  void randomPicksReachEveryMemberAndAreBounded() {
    IntStream.range(0, 200).forEach(i -> broker.run("SADD s m" + i));
    assertThat(broker.call("SRANDMEMBER", "s", 60).asList()).hasSize(60).doesNotHaveDuplicates();
    assertThat(new HashSet<>(broker.call("SRANDMEMBER", "s", -5_000).asList())).hasSize(200);
    assertThat(broker.run("SRANDMEMBER s -99999999999")).startsWith("-ERR value is out of range");
  }
}
