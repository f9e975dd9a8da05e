package dev.millrace.broker.internal.handler.stream;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.broker.Subscription;
import dev.millrace.broker.TestBroker;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

class StreamCommandsTest {
  private final TestBroker broker = new TestBroker();

  @AfterEach
  void checkDurability() {
    broker.close();
  }

  @Test
  void idsRiseWithTheClockOrAsAsked() {
    broker.expect(
        """
        XADD s 0-* f v => "0-1"
        XADD s 5 f v => "5-0"
        XADD s 5-* f v => "5-1"
        XADD s 5-1 f v => -ERR The ID specified in XADD is equal or smaller than the target stream top item
        XADD s * f v => "1893456000000-0"
        XADD s * f v => "1893456000000-1"
        XADD s 9223372036854775808-18446744073709551615 f v => "9223372036854775808-18446744073709551615"
        XADD s * f v => "9223372036854775809-0"
        XSETID s 18446744073709551615-18446744073709551615 => OK
        XADD s * f v => -ERR The stream has exhausted the last possible ID, unable to add more items
        XLEN s => 7
        TYPE s => stream
        """);
  }

  @Test
  void aRefusedAddCreatesNothing() {
    broker.expect(
        """
        XADD s 0-0 f v => -ERR The ID specified in XADD must be greater than 0-0
        XADD s 18446744073709551616 f v => -ERR Invalid stream ID specified as stream command argument
        XADD s * f v g => -ERR wrong number of arguments for 'xadd' command
        XADD s MAXLEN -1 * f v => -ERR The MAXLEN argument must be >= 0.
        XADD s MAXLEN 1 LIMIT 1 * f v => -ERR syntax error, LIMIT cannot be used without the special ~ option
        XADD s NOMKSTREAM * f v => nil
        EXISTS s => 0
        """);
  }

  @Test
  void rangesSkipDeletedEntriesInBothDirections() {
    broker.expect(
        """
        XADD s 1-1 a 1 => "1-1"
        XADD s 1-2 a 1 b 2 => "1-2"
        XADD s 2-0 c 1 => "2-0"
        XADD s 3-0 a 4 => "3-0"
        XRANGE s 1 1 => [["1-1", ["a", "1"]], ["1-2", ["a", "1", "b", "2"]]]
        XDEL s 1-1 x => -ERR Invalid stream ID specified as stream command argument
        XDEL s 1-1 3 9 => 2
        XREVRANGE s + - COUNT 1 => [["2-0", ["c", "1"]]]
        XRANGE s - (2-0 => [["1-2", ["a", "1", "b", "2"]]]
        XRANGE s 3 1 => []
        XRANGE s - + COUNT 0 => nil
        XREAD STREAMS s missing + 0 => {"s": [["2-0", ["c", "1"]]]}
        XTRIM s MAXLEN 0 => 2
        EXISTS s => 1
        """);
  }

  @Test
  void approximateTrimmingRemovesWholeBlocks() {
    for (int i = 0; i < 130; i++) {
      broker.run("XADD s MAXLEN ~ 20 * f v");
      assertThat(broker.call("XLEN", "s").asLong()).isEqualTo(i < 119 ? i + 1 : i - 99);
    }
  }

  /** Redis 8.8 puts 36 of these entries in a node. */
  @Test
  void aBlockEndsAtTheSameByteSizeAsInRedis() {
    for (int i = 1; i <= 50; i++) {
      broker.call("XADD", "s", i, "f", "x".repeat(100));
    }
    broker.restart(Duration.ZERO);
    broker.expect(
        """
        XTRIM s MAXLEN ~ 1 LIMIT 35 => 0
        XTRIM s MAXLEN ~ 1 => 36
        XTRIM s MINID ~ 40 => 0
        XTRIM s MINID 40 => 3
        """);
  }

  @Test
  void idsMayRestartBelowRemovedOnes() {
    broker.expect(
        """
        XADD s 1 f a => "1-0"
        XADD s 9 f b => "9-0"
        XDEL s 9 => 1
        XSETID s 5 => -ERR The ID specified in XSETID is smaller than current max_deleted_entry_id
        XSETID s 9 MAXDELETEDID 1 => OK
        XSETID s 2 => OK
        XADD s 3 f c => "3-0"
        XRANGE s - 4 => [["1-0", ["f", "a"]], ["3-0", ["f", "c"]]]
        """);
  }

  @Test
  void aResentMessageAddsNothingUntilItsReceiptLapses() {
    broker.expect(
        """
        XADD s IDMP p m * f v => "1893456000000-0"
        XADD s IDMP q m * f v => "1893456000000-1"
        XADD s IDMPAUTO p * a 1 b 2 => "1893456000000-2"
        """);
    broker.beginSnapshot();
    broker.restart(Duration.ofMillis(99_999));
    broker.expect(
        """
        XADD s IDMP p m * f other => "1893456000000-0"
        XADD s IDMPAUTO p * b 2 a 1 => "1893456000000-2"
        XLEN s => 3
        """);
    assertThat(broker.run("XINFO STREAM s"))
        .contains(
            "\"pids-tracked\": 2, \"iids-tracked\": 3, \"iids-added\": 3, \"iids-duplicates\": 2");
    broker.beginSnapshot();
    broker.advance(Duration.ofMillis(1));
    assertThat(broker.run("XINFO STREAM s")).contains("\"pids-tracked\": 0, \"iids-tracked\": 0");
    broker.expect("XADD s IDMP p m * f v => \"1893456100000-0\"");
  }

  @Test
  void eachProducerKeepsItsLatestReceipts() {
    broker.expect(
        """
        CONFIG SET stream-idmp-maxsize 1 => OK
        XADD s IDMP q 1 * f v => "1893456000000-0"
        XADD s IDMP p 1 * f v => "1893456000000-1"
        XADD s IDMP p 2 * f v => "1893456000000-2"
        XADD s IDMP p 1 * f v => "1893456000000-3"
        XADD s IDMP q 1 * f v => "1893456000000-0"
        XCFGSET s IDMP-MAXSIZE 0 => -ERR IDMP-MAXSIZE must be between 1 and 10000 entries
        XCFGSET s IDMP-MAXSIZE 5 => OK
        XIDMPRECORD s q 1 1893456000000-2 => OK
        XIDMPRECORD s q 1 1893456000000-3 => -ERR IID already exists for this producer with a different stream ID
        XADD s IDMP q 1 * f v => "1893456000000-2"
        """);
  }

  @Test
  void changesAreAnnounced() {
    List<String> heard = new CopyOnWriteArrayList<>();
    broker.run("CONFIG SET notify-keyspace-events Kt");
    Subscription events =
        broker.broker().subscribe(message -> heard.add(message.text()), "__keyspace@0__:s");
    List.of(
            "XGROUP CREATE s g 0 MKSTREAM",
            "XADD s 1 f v",
            "XADD s MAXLEN 1 2 f v",
            "XREADGROUP GROUP g c STREAMS s >",
            "XDEL s 1",
            "XACKDEL s g IDS 1 2",
            "XSETID s 3",
            "XGROUP SETID s g $",
            "XGROUP DELCONSUMER s g c",
            "XGROUP DESTROY s g")
        .forEach(broker::run);
    events.close();
    events.ended().join();
    assertThat(String.join(" ", heard))
        .isEqualTo(
            "xgroup-create xadd xadd xtrim xgroup-createconsumer xdel xsetid xgroup-setid"
                + " xgroup-delconsumer xgroup-destroy");
  }
}
