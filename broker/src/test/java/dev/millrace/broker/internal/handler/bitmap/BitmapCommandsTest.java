package dev.millrace.broker.internal.handler.bitmap;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.broker.TestBroker;
import java.util.Arrays;
import java.util.BitSet;
import java.util.Map;
import java.util.Random;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.ShrinkingMode;
import org.junit.jupiter.api.Test;

class BitmapCommandsTest {
  private int tries;

  @Test
  void fieldsWrapSaturateOrFail() {
    try (TestBroker broker = new TestBroker()) {
      broker.expect(
          """
          BITFIELD h INCRBY u16 #0 1 => [1]
          BITFIELD f SET i8 3 127 INCRBY i8 3 1 => [0, -128]
          BITFIELD f OVERFLOW SAT INCRBY i8 3 -1 SET u4 #9 99 GET u4 36 => [-128, 0, 15]
          BITFIELD f OVERFLOW FAIL INCRBY u4 #9 1 OVERFLOW WRAP INCRBY u4 #9 1 => [nil, 0]
          BITFIELD f SET i64 5 9223372036854775807 OVERFLOW FAIL INCRBY i64 5 1 => [0, nil]
          BITFIELD_RO missing GET u8 0 => [0]
          BITFIELD_RO f SET u8 0 1 => -ERR BITFIELD_RO only supports the GET subcommand
          BITFIELD new SET u8 0 1 GET u8 #9223372036854775807 => \
          -ERR bit offset is not an integer or out of range
          SETBIT new 4294967296 1 => -ERR bit offset is not an integer or out of range
          SETBIT new 0 2 => -ERR bit is not an integer or out of range
          EXISTS new missing => 0
          """);
    }
  }

  @Test
  void aReusedDestinationLosesItsDeadlineAndLeavesItsCopyAlone() {
    try (TestBroker broker = new TestBroker()) {
      broker.expect(
          """
          SETBIT a 79999 1 => 0
          BITOP NOT d a => 10000
          BITOP NOT d a => 10000
          COPY d copy => 1
          """);
      broker.beginSnapshot();
      broker.expect(
          """
          EXPIRE d 100 => 1
          BITOP OR d a missing => 10000
          TTL d => -1
          BITCOUNT d => 1
          BITCOUNT copy => 79999
          BITOP XOR d copy d => 10000
          BITCOUNT d => 80000
          BITOP ONE d a copy a => 10000
          BITCOUNT d => 79999
          """);
    }
  }

  @Test
  void onlyAnOpenEndedSearchFindsThePadding() {
    try (TestBroker broker = new TestBroker()) {
      broker.expect(
          """
          BITFIELD b SET u16 0 65535 => [0]
          BITPOS b 0 => 16
          BITPOS b 0 0 -1 => -1
          BITPOS b 1 -1 => 8
          BITPOS missing 0 => 0
          BITCOUNT b -1 -1 => 8
          BITCOUNT b 0 => -ERR syntax error
          """);
    }
  }

  @Test
  void oneBitOfALargeStringJournalsOnlyItself() {
    try (TestBroker broker = new TestBroker()) {
      broker.call("SET", "b", new byte[1 << 20]);
      broker.expect("SETBIT b 4000000 1 => 0");
      assertThat(broker.journal().records()).last().matches(record -> record.length < 32);
    }
  }

  @Property(tries = 20, seed = "30119", shrinking = ShrinkingMode.OFF)
  void countsAndSearchesLikeABitSet(@ForAll long seed) {
    Random random = new Random(seed);
    BitSet model = new BitSet();
    int bits = 8 * (1 + random.nextInt(100));
    try (TestBroker broker = TestBroker.forTry(tries++)) {
      byte[] start = new byte[bits / 8];
      if (random.nextBoolean()) {
        Arrays.fill(start, (byte) 0xFF);
        model.set(0, bits);
      }
      broker.call("SET", "b", start);
      for (int step = 0; step < 100; step++) {
        int from = random.nextInt(bits);
        int last = from + random.nextInt(bits - from);
        BitSet window = model.get(from, last + 1);
        assertThat(broker.call("BITCOUNT", "b", from, last, "BIT").asLong())
            .isEqualTo(window.cardinality());
        int bit = random.nextInt(2);
        int found = bit == 1 ? model.nextSetBit(from) : model.nextClearBit(from);
        assertThat(broker.call("BITPOS", "b", bit, from, last, "BIT").asLong())
            .isEqualTo(found > last ? -1 : found);
        assertThat(broker.call("SETBIT", "b", last, bit).asLong())
            .isEqualTo(model.get(last) ? 1 : 0);
        model.set(last, bit == 1);
        if (step == 50) {
          broker.beginSnapshot();
        }
      }
    }
  }

  /** The longest sources span several blocks. */
  @Property(tries = 10, seed = "30120", shrinking = ShrinkingMode.OFF)
  void operatorsMatchTheirDefinitions(@ForAll long seed) {
    Random random = new Random(seed);
    try (TestBroker broker = TestBroker.forTry(tries++)) {
      byte[][] sources = new byte[3][];
      for (int i = 0; i < sources.length; i++) {
        sources[i] = new byte[1 + random.nextInt(10_000)];
        random.nextBytes(sources[i]);
        broker.call("SET", i, sources[i]);
      }
      Map<String, Definition> definitions =
          Map.of(
              "AND", (x, y, z) -> x & y & z,
              "OR", (x, y, z) -> x | y | z,
              "XOR", (x, y, z) -> x ^ y ^ z,
              "DIFF", (x, y, z) -> x & ~(y | z),
              "DIFF1", (x, y, z) -> ~x & (y | z),
              "ANDOR", (x, y, z) -> x & (y | z),
              "ONE", (x, y, z) -> (x ^ y ^ z) & ~(x & y & z));
      int length = Arrays.stream(sources).mapToInt(source -> source.length).max().orElseThrow();
      Arrays.setAll(sources, i -> Arrays.copyOf(sources[i], length));
      definitions.forEach(
          (operator, definition) -> {
            byte[] expected = new byte[length];
            for (int i = 0; i < length; i++) {
              expected[i] = (byte) definition.of(sources[0][i], sources[1][i], sources[2][i]);
            }
            broker.call("BITOP", operator, "result", 0, 1, 2);
            assertThat(broker.call("GET", "result").asBytes()).as(operator).isEqualTo(expected);
          });
    }
  }

  private interface Definition {
    int of(int first, int second, int third);
  }
}
