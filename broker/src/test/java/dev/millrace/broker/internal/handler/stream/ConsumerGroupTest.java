package dev.millrace.broker.internal.handler.stream;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.broker.TestBroker;
import dev.millrace.broker.internal.config.HeapShares;
import dev.millrace.broker.internal.engine.Engine;
import java.time.Duration;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class ConsumerGroupTest {
  private final TestBroker broker = new TestBroker();

  @AfterEach
  void checkDurability() {
    broker.close();
  }

  @BeforeEach
  void deliverTwoOfThreeToAnn() {
    broker.expect(
        """
        XADD s 1 f a => "1-0"
        XADD s 2 f b => "2-0"
        XADD s 3 f c => "3-0"
        XGROUP CREATE s g 0 => OK
        XREADGROUP GROUP g ann COUNT 2 STREAMS s > => {"s": [["1-0", ["f", "a"]], ["2-0", ["f", "b"]]]}
        """);
    broker.beginSnapshot();
    broker.advance(Duration.ofMillis(50));
  }

  @Test
  void deliveriesStayPendingAcrossARestart() {
    broker.restart(Duration.ofMillis(10));
    broker.expect(
        """
        XPENDING s g => [2, "1-0", "2-0", [["ann", "2"]]]
        XPENDING s g IDLE 60 (1 + 9 ann => [["2-0", "ann", 60, 1]]
        XINFO CONSUMERS s g => [{"name": "ann", "pending": 2, "idle": 60, "inactive": 60}]
        XREADGROUP GROUP g bob NOACK STREAMS s > => {"s": [["3-0", ["f", "c"]]]}
        XACK s g 1 3 => 1
        XGROUP DELCONSUMER s g ann => 1
        XPENDING s g => [0, nil, nil, nil]
        """);
  }

  @Test
  void historyIsDeliveredAgainAndShowsDeletions() {
    broker.expect(
        """
        XDEL s 1 => 1
        XREADGROUP GROUP g ann STREAMS s 0 => {"s": [["1-0", nil], ["2-0", ["f", "b"]]]}
        XPENDING s g - + 9 => [["1-0", "ann", 50, 1], ["2-0", "ann", 0, 2]]
        XREADGROUP GROUP g bob STREAMS s 0 => {"s": []}
        """);
  }

  @Test
  void aMissingGroupDeliversFromNoStream() {
    broker.expect(
        """
        XREADGROUP GROUP g ann STREAMS s t > > => -NOGROUP No such key 't' or consumer group 'g' in XREADGROUP with GROUP option
        XPENDING s g => [2, "1-0", "2-0", [["ann", "2"]]]
        XGROUP CREATE s g $ => -BUSYGROUP Consumer Group name already exists
        XGROUP SETID s h $ => -NOGROUP No such consumer group 'h' for key name 's'
        """);
  }

  @Test
  void onlyIdleEntriesAreClaimed() {
    broker.expect(
        """
        XCLAIM s g bob 51 1 => []
        XCLAIM s g bob 50 1 => [["1-0", ["f", "a"]]]
        XCLAIM s g bob 0 3 FORCE JUSTID IDLE 7 RETRYCOUNT 9 => ["3-0"]
        XPENDING s g - + 9 => [["1-0", "bob", 0, 2], ["2-0", "ann", 50, 1], ["3-0", "bob", 7, 9]]
        XDEL s 2 => 1
        XAUTOCLAIM s g cy 5 - COUNT 1 => ["3-0", [], ["2-0"]]
        XAUTOCLAIM s g cy 5 3 JUSTID => ["0-0", ["3-0"], []]
        """);
  }

  @Test
  void releasedEntriesAreClaimedFirst() {
    broker.expect(
        """
        XNACK s g SILENT IDS 2 2 3 => 1
        XPENDING s g 2 2 1 => [["2-0", "", -1, 0]]
        XREADGROUP GROUP g bob CLAIM 50 STREAMS s > => {"s": [["2-0", ["f", "b"], 1893456000050, 0], ["1-0", ["f", "a"], 50, 1], ["3-0", ["f", "c"], 0, 0]]}
        XNACK s g FATAL IDS 1 1 => 1
        XCLAIM s g ann 999 1 => [["1-0", ["f", "a"]]]
        XPENDING s g 1 1 1 => [["1-0", "ann", 0, 9223372036854775807]]
        XNACK s g FAIL IDS 1 3 => 1
        """);
  }

  @Test
  void removalRespectsReferencesAsAsked() {
    broker.expect(
        """
        XGROUP CREATE s h 1 => OK
        XDELEX s ACKED IDS 2 1 3 => [2, 2]
        XACKDEL s g ACKED IDS 3 1 2 3 => [1, 2, -1]
        XREADGROUP GROUP h bob STREAMS s > => {"s": [["2-0", ["f", "b"]], ["3-0", ["f", "c"]]]}
        XTRIM s MAXLEN 0 ACKED => 0
        XTRIM s MAXLEN 1 DELREF => 1
        XDELEX s KEEPREF IDS 1 3 => [1]
        XPENDING s h => [1, "3-0", "3-0", [["bob", "1"]]]
        """);
  }

  @Test
  void lagIsUnknownWhileADeletionLiesAhead() {
    assertThat(broker.run("XINFO GROUPS s")).endsWith("\"entries-read\": 2, \"lag\": 1}]");
    broker.run("XADD s 4 f d");
    broker.run("XDEL s 3");
    assertThat(broker.run("XINFO GROUPS s")).endsWith("\"entries-read\": 2, \"lag\": nil}]");
    broker.run("XREADGROUP GROUP g ann STREAMS s >");
    assertThat(broker.run("XINFO GROUPS s")).endsWith("\"entries-read\": 4, \"lag\": 0}]");
  }

  @Test
  void onlyChangesToEntriesBreakAWatch() {
    broker.expect(
        """
        WATCH s => OK
        XREADGROUP GROUP g bob STREAMS s > => {"s": [["3-0", ["f", "c"]]]}
        MULTI => OK
        XACK s g 3 => QUEUED
        EXEC => [1]
        WATCH s => OK
        XACKDEL s g IDS 1 1 => [1]
        MULTI => OK
        EXEC => nil
        """);
  }

  @Test
  void pendingEntriesThatWereTrimmedAreReadAndClaimedInFull() {
    IntStream.range(4, 2002).forEach(id -> broker.call("XADD", "s", id, "f", "v"));
    broker.run("XREADGROUP GROUP g ann STREAMS s >");
    broker.run("XTRIM s MAXLEN 0");
    broker.broker().unwrap(Engine.class).settings().setHeap(new HeapShares(64 << 20));
    assertThat(broker.run("XREADGROUP GROUP g ann STREAMS s 0")).endsWith("[\"2001-0\", nil]]}");
    broker.run("XAUTOCLAIM s g bob 0 0 COUNT 9999");
    broker.expect("XPENDING s g => [0, nil, nil, nil]");
  }

  @Test
  void anEmptyPollIsSeenButNotJournalled() {
    broker.run("XREADGROUP GROUP g ann STREAMS s >");
    int records = broker.journal().records().size();
    broker.advance(Duration.ofMillis(5));
    broker.expect(
        """
        XREADGROUP GROUP g ann STREAMS s > => nil
        XINFO CONSUMERS s g => [{"name": "ann", "pending": 3, "idle": 0, "inactive": 5}]
        """);
    assertThat(broker.journal().records()).hasSize(records);
  }
}
