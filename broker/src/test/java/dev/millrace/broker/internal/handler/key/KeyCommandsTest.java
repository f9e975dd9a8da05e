package dev.millrace.broker.internal.handler.key;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.broker.Reply;
import dev.millrace.broker.TestBroker;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class KeyCommandsTest {
  @AutoClose private final TestBroker broker = new TestBroker();

  @Test
  void renamingAndCopyingCarryTheDeadline() {
    broker.expect(
        """
        SET a 1 => OK
        PEXPIRE a 1500 => 1
        RENAME a b => OK
        RENAME a b => -ERR no such key
        COPY b c DB 1 => 1
        RENAMENX b b => 0
        MOVE b 2 => 1
        EXISTS a b => 0
        SELECT 1 => OK
        PTTL c => 1500
        TTL c => 2
        SWAPDB 1 2 => OK
        GET b => "1"
        """);
  }

  @Test
  void keysExpireUnread() {
    broker.expect(
        """
        SET soon 1 => OK
        SET later 1 => OK
        EXPIRE later 100 => 1
        EXPIRE soon 10 => 1
        EXPIRE soon 20 LT => 0
        """);
    broker.advance(Duration.ofMillis(9_999));
    broker.expect("DBSIZE => 2");
    broker.advance(Duration.ofMillis(1));
    broker.expect("DBSIZE => 1");
  }

  @Test
  void aSnapshotKeepsItsMoment() {
    broker.expect(
        """
        SET same-length old => OK
        SET timed old => OK
        EXPIRE timed 50 => 1
        SET moved old => OK
        """);
    broker.beginSnapshot();
    broker.expect(
        """
        SET same-length new => OK
        PERSIST timed => 1
        RENAME moved elsewhere => OK
        SET added new => OK
        """);
  }

  @Test
  void scanGivesEachLastingKeyOnceWhileTheTableGrowsAndShrinks() {
    List<String> lasting = IntStream.range(0, 500).mapToObj(i -> "lasting:" + i).toList();
    lasting.forEach(key -> broker.call("SET", key, "v"));
    List<String> seen = new ArrayList<>();
    String cursor = "0";
    int round = 0;
    do {
      List<Reply> page = broker.call("SCAN", cursor, "MATCH", "lasting:*", "COUNT", 200).asList();
      cursor = page.get(0).asString();
      seen.addAll(page.get(1).asStrings());
      for (int i = 0; i < 5_000; i++) {
        broker.run(round % 2 == 0 ? "SET passing:" + i + " v" : "DEL passing:" + i);
      }
      round++;
    } while (!cursor.equals("0"));
    assertThat(seen).hasSameSizeAs(lasting).containsAll(lasting);
  }
}
