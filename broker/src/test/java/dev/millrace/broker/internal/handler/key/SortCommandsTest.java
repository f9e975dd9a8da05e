package dev.millrace.broker.internal.handler.key;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.broker.Reply;
import dev.millrace.broker.TestBroker;
import java.util.Comparator;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

class SortCommandsTest {
  private final TestBroker broker = new TestBroker();

  @AfterEach
  void checkDurability() {
    broker.close();
  }

  @Test
  void elementsSortAsNumbersOrAsText() {
    broker.expect(
        """
        RPUSH l 10 9 1e0 -inf => 4
        SORT l => ["-inf", "1e0", "9", "10"]
        SORT_RO l ALPHA DESC LIMIT 1 2 => ["1e0", "10"]
        SORT l BY nosort DESC LIMIT 0 2 => ["-inf", "1e0"]
        SORT_RO l STORE d => -ERR syntax error
        RPUSH l x => 5
        SORT l => -ERR One or more scores can't be converted into double
        """);
  }

  @Test
  void patternsReadOtherKeysAndFields() {
    broker.expect(
        """
        SADD s b c a => 3
        MSET w_a 2 w_b 1 => OK
        HSET h_a name Ann => 1
        SORT s BY w_* GET # GET h_*->name => ["c", nil, "b", nil, "a", "Ann"]
        SORT s BY nosort GET w_* STORE d => 3
        LRANGE d 0 -1 => ["2", "1", ""]
        SORT missing STORE d => 0
        EXISTS d => 0
        """);
  }

  @Test
  void theKeyThatIsStoredIsTheOneDeclared() {
    broker.expect("COMMAND GETKEYS SORT l STORE a BY store STORE b => [\"l\", \"b\"]");
  }

  @Test
  void pagesOfAnyLengthMatchAPlainSort() {
    Random random = new Random(7);
    List<Long> numbers =
        random.longs(500).map(bits -> (bits >> 61 << 46) + (bits & 63)).boxed().toList();
    numbers.forEach(number -> broker.call("RPUSH", "l", number));
    List<String> rising = numbers.stream().sorted().map(String::valueOf).toList();
    List<String> fallingText = rising.stream().sorted(Comparator.reverseOrder()).toList();
    for (int count : List.of(5, 497)) {
      assertThat(broker.call("SORT", "l", "LIMIT", 3, count).asList())
          .map(Reply::asString)
          .isEqualTo(rising.subList(3, 3 + count));
      assertThat(broker.call("SORT", "l", "ALPHA", "DESC", "LIMIT", 3, count).asList())
          .map(Reply::asString)
          .isEqualTo(fallingText.subList(3, 3 + count));
    }
  }
}
