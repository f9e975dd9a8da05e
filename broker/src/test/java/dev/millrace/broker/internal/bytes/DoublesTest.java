package dev.millrace.broker.internal.bytes;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.broker.internal.reply.ErrorReply;
import java.math.BigDecimal;
import java.util.Random;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class DoublesTest {
  /** As Redis 8.8 echoed each of them. */
  @ParameterizedTest
  @CsvSource({
    "-0, -0",
    "+007, 7",
    ".5, 0.5",
    "5., 5",
    "0x1.8p1, 3",
    "-Infinity, -inf",
    "0.000001, 0.000001",
    "0.00001234, 1.234e-5",
    "0.0001234567, 1.234567e-4",
    "12345678.12345678, 1.234567812345678e+7",
    "1e17, 100000000000000000",
    "1e22, 1e+22",
    "4.9e-324, 5e-324",
    "1.7976931348623157e308, 1.7976931348623157e+308",
    "9007199254740993, 9007199254740992",
    "123456789012345678901234, 123456789012345690000000"
  })
  void readsAndPrintsAsRedisDoes(String written, String printed) {
    assertThat(Bytes.text(Doubles.format(Doubles.parse(Bytes.of(written))))).isEqualTo(printed);
  }

  @ParameterizedTest
  @ValueSource(strings = {"", ".", "-", "+-1", "1.2.3", " 1", "1 ", "1e", "1d", "nan", "1e400"})
  void refusesWhatIsNoScore(String text) {
    assertThatThrownBy(() -> Doubles.parse(Bytes.of(text))).hasMessage(ErrorReply.NOT_A_FLOAT);
  }

  @Property(tries = 10, seed = "30124")
  void agreesWithJavaOnEveryValue(@ForAll long seed) {
    Random random = new Random(seed);
    for (int i = 0; i < 5_000; i++) {
      double value = Double.longBitsToDouble(random.nextLong());
      if (Double.isFinite(value)) {
        assertThat(Double.parseDouble(Bytes.text(Doubles.format(value)))).isEqualTo(value);
      }
      String plain =
          BigDecimal.valueOf(random.nextLong() >> random.nextInt(64), random.nextInt(20))
              .toPlainString();
      assertThat(Doubles.parse(Bytes.of(plain))).as(plain).isEqualTo(Double.parseDouble(plain));
    }
  }
}
