package dev.millrace.broker.internal.engine;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.broker.TestBroker;
import dev.millrace.broker.internal.bytes.ByteHash;
import dev.millrace.broker.internal.bytes.Bytes;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** Input that is slow in naive code. */
class CostlyInputTest {
  private static final int KEYS = 2048;

  /** A matcher that backtracks over every star would not finish. */
  @Test
  void noGlobTakesExponentialTime() {
    String text = "a".repeat(1000);
    String pattern = "*a*?*[ab]".repeat(40) + "*b";
    try (TestBroker broker = new TestBroker();
        var subscription = broker.broker().psubscribe(message -> {}, pattern)) {
      broker.call("EXPIRY.ROUTE", "SET", "r", pattern, "q");
      broker.call("HSET", text, text, "v");
      assertThat(broker.run("KEYS " + pattern)).isEqualTo("[]");
      assertThat(broker.run("SCAN 0 MATCH " + pattern)).isEqualTo("[\"0\", []]");
      assertThat(broker.run("HSCAN " + text + " 0 MATCH " + pattern)).isEqualTo("[\"0\", []]");
      assertThat(broker.run("PUBLISH " + text + " m")).isEqualTo("0");
      assertThat(broker.run("PUBLISH " + text + "b m")).isEqualTo("1");
      assertThat(broker.run("PEXPIREAT " + text + " 1")).isEqualTo("1");
      assertThat(broker.call("CONFIG", "GET", "*?".repeat(100)).asMap()).isEmpty();
    }
  }

  @Test
  void keysThatCollideInOneTableSpreadInAnother() {
    List<byte[]> keys =
        IntStream.iterate(0, i -> i + 1)
            .mapToObj(i -> Bytes.of("key:" + i))
            .filter(key -> home(1, key) == 0)
            .limit(KEYS / 4)
            .toList();
    assertSpread(keys, 2);
  }

  @Test
  void keysThatCollideInJavaSpread() {
    assertSpread(combinations("Aa", "BB"), 1);
  }

  /** A multiplying hash whose factors are not both secret forgets all that precedes a zero. */
  @Test
  void keysOfExtremeWordsSpread() {
    assertSpread(combinations("\0".repeat(8), "\377".repeat(8)), 1);
    assertSpread(combinations("\0".repeat(8), "\0".repeat(7) + "\200"), 1);
  }

  private static List<byte[]> combinations(String zero, String one) {
    return IntStream.range(KEYS, 2 * KEYS)
        .mapToObj(Integer::toBinaryString)
        .map(bits -> Bytes.of(bits.replace("0", zero).replace("1", one)))
        .toList();
  }

  private static void assertSpread(List<byte[]> keys, long seed) {
    var perHome =
        keys.stream().collect(Collectors.groupingBy(key -> home(seed, key), Collectors.counting()));
    assertThat(perHome.values()).allMatch(count -> count <= 12);
  }

  /** The slot in a table of 1,024. */
  private static int home(long seed, byte[] key) {
    return ByteHash.of(seed, key, 0, key.length) >>> 22;
  }
}
