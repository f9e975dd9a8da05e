package dev.millrace.broker.internal.handler.string;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.broker.Broker;
import dev.millrace.broker.BrokerException;
import dev.millrace.broker.TestBroker;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.math.RoundingMode;
import java.util.Random;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.Chars;
import net.jqwik.api.constraints.StringLength;
import org.junit.jupiter.api.Test;

class StringCommandsTest {
  @Test
  void conditionsGuardAWrite() {
    check(
        """
        SET a hello NX GET => nil
        SET a other NX => nil
        DIGEST a => "9555e8555c62dcfd"
        SET a world IFDEQ 9555E8555C62DCFD EX 10 => OK
        SET a again IFEQ world KEEPTTL GET => "world"
        TTL a => 10
        DELEX a IFNE again => 0
        MSETNX a 1 b 2 => 0
        MSETEX 2 a 1 b 2 PX 500 => 1
        GETEX b PERSIST => "2"
        GETEX missing EX -1 => nil
        GETDEL a => "1"
        MGET a b => [nil, "2"]
        """);
  }

  @Test
  void countersKeepRedisPrecisionAndBounds() {
    check(
        """
        INCRBY n 9223372036854775807 => 9223372036854775807
        INCR n => -ERR increment or decrement would overflow
        INCRBYFLOAT f 1 => "1"
        INCRBYFLOAT f 1e-17 => "1.00000000000000001"
        INCRBYFLOAT g 1e30 => "1000000000000000000024696061952"
        INCRBYFLOAT g inf => -ERR increment would produce NaN or Infinity
        INCREX limit BYINT 7 UBOUND 10 EX 60 ENX => [7, 7]
        INCREX limit BYINT 7 UBOUND 10 => [7, 0]
        INCREX limit BYINT 7 UBOUND 10 SATURATE => [10, 3]
        TTL limit => 60
        """);
  }

  @Test
  void changesInPlaceReachNeitherACopyNorASnapshot() {
    try (TestBroker broker = new TestBroker()) {
      broker.run("APPEND a ohmy");
      broker.beginSnapshot();
      broker.expect(
          """
          APPEND a text => 8
          COPY a b => 1
          SETRANGE b 0 mynewtext => 9
          GETRANGE a 0 -5 => "ohmy"
          LCS a b => "mytext"
          LCS a b IDX MINMATCHLEN 4 => {"matches": [[[4, 7], [5, 8]]], "len": 6}
          SETRANGE a 536870912 x => -ERR string exceeds maximum allowed size (proto-max-bulk-len)
          """);
    }
  }

  @Test
  void rewritingAnExpiringStringReachesNoOtherHolderOfItsBytes() {
    try (TestBroker broker = new TestBroker()) {
      broker.run("SET a 10 EX 100");
      broker.run("INCR a");
      broker.beginSnapshot();
      broker.expect(
          """
          INCR a => 12
          INCR a => 13
          COPY a b => 1
          SET a 14 EX 50 GET => "13"
          INCR b => 14
          INCR b => 15
          MGET a b => ["14", "15"]
          TTL a => 50
          TTL b => 100
          APPEND a 0 => 3
          OBJECT ENCODING a => "raw"
          INCR a => 141
          OBJECT ENCODING a => "int"
          """);
      String script =
          "local first = redis.call('incrbyfloat', 'a', 1) redis.call('incr', 'a') return first";
      assertThat(broker.call("EVAL", script, 0).asString()).isEqualTo("142");
    }
  }

  @Property(tries = 500, seed = "20303")
  void anyTextIsANumberOrAClearError(
      @ForAll @Chars({'0', '1', '9', '-', '+', '.', 'e', 'x', 'p', ' '}) @StringLength(max = 6)
          String text) {
    boolean canonical = text.matches("0|-?[1-9][0-9]*");
    try (Broker broker = Broker.inMemory()) {
      assertThat(TestBroker.run(broker, "SET n 0")).isEqualTo("OK");
      assertThat(replyOrError(broker, "INCRBY", text))
          .isEqualTo(canonical ? text : "ERR value is not an integer or out of range");
      assertThat(replyOrError(broker, "INCRBYFLOAT", text))
          .matches("\"-?[0-9]+(\\.[0-9]*[1-9])?\"|ERR value is not a valid float");
    }
  }

  @Property(tries = 200, seed = "20304")
  void floatIncrementsAreExactUpTo64Bits(@ForAll long first, @ForAll long second) {
    try (Broker broker = Broker.inMemory()) {
      broker.call("SET", "n", first);
      assertThat(new String(broker.call("INCRBYFLOAT", "n", second).asBytes(), ISO_8859_1))
          .isEqualTo(BigInteger.valueOf(first).add(BigInteger.valueOf(second)).toString());
    }
  }

  private static String replyOrError(Broker broker, String command, String argument) {
    try {
      return broker.call(command, "n", argument).toString();
    } catch (BrokerException e) {
      return e.getMessage();
    }
  }

  @Property(tries = 100, seed = "20305")
  void floatsPrintToSeventeenDecimals(@ForAll long significand, @ForAll byte shift) {
    int halvings = Byte.toUnsignedInt(shift) / 2;
    BigDecimal exact = new BigDecimal(significand).divide(BigDecimal.valueOf(2).pow(halvings));
    try (TestBroker broker = new TestBroker()) {
      assertThat(broker.call("INCRBYFLOAT", "n", exact.toPlainString()).asString())
          .isEqualTo(
              exact.setScale(17, RoundingMode.HALF_EVEN).stripTrailingZeros().toPlainString());
    }
  }

  /** The strings span several words of 64 cells. Among equal lengths, Redis shortens the second. */
  @Property(tries = 100, seed = "20306")
  void commonSubsequenceFollowsTheTableOfLengths(@ForAll long seed) {
    Random random = new Random(seed);
    int letters = 1 + random.nextInt(20);
    int[] first = random.ints(random.nextInt(200), 'a', 'a' + letters).toArray();
    int[] second = random.ints(random.nextInt(200), 'a', 'a' + letters).toArray();
    int[][] lengths = new int[first.length + 1][second.length + 1];
    for (int i = 0; i < first.length; i++) {
      for (int j = 0; j < second.length; j++) {
        lengths[i + 1][j + 1] =
            first[i] == second[j]
                ? lengths[i][j] + 1
                : Math.max(lengths[i][j + 1], lengths[i + 1][j]);
      }
    }
    StringBuilder common = new StringBuilder();
    for (int i = first.length, j = second.length; i > 0 && j > 0; ) {
      if (first[i - 1] == second[j - 1]) {
        common.insert(0, (char) first[--i]);
        j--;
      } else if (lengths[i - 1][j] > lengths[i][j - 1]) {
        i--;
      } else {
        j--;
      }
    }
    try (TestBroker broker = new TestBroker()) {
      broker.call(
          "MSET",
          "a",
          new String(first, 0, first.length),
          "b",
          new String(second, 0, second.length));
      assertThat(broker.call("LCS", "a", "b").asString()).isEqualTo(common.toString());
    }
  }

  private static void check(String script) {
    try (TestBroker broker = new TestBroker()) {
      broker.expect(script);
    }
  }
}
