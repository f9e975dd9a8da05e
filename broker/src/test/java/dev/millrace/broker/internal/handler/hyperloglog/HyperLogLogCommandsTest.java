package dev.millrace.broker.internal.handler.hyperloglog;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.broker.TestBroker;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import java.util.zip.CRC32;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.ShrinkingMode;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class HyperLogLogCommandsTest {
  /** What Redis 8.8 gave after adding 0, 1, 2 and so on, on both sides of becoming dense. */
  @ParameterizedTest
  @CsvSource({
    "0, 0, 18, 4288607516",
    "10, 10, 48, 4281224529",
    "1500, 1512, 2766, 3747638362",
    "2000, 2007, 12304, 2045868523",
    "100000, 99565, 12304, 584349614"
  })
  void countsAndStoresAsRedisDoes(int elements, long count, int length, long checksum) {
    try (TestBroker broker = new TestBroker()) {
      add(broker, "h", 0, elements);
      assertThat(broker.call("PFCOUNT", "h").asLong()).isEqualTo(count);
      byte[] stored = broker.call("GET", "h").asBytes();
      CRC32 crc = new CRC32();
      crc.update(stored);
      assertThat(stored).hasSize(length);
      assertThat(crc.getValue()).isEqualTo(checksum);
    }
  }

  @Test
  void takesAStringFromRedisAndRefusesABrokenOne() {
    try (TestBroker broker = new TestBroker()) {
      String abc = "48594c4c01000000" + "0000000000000080" + "60f38050b1844bfb80425a";
      broker.call("SET", "h", HexFormat.of().parseHex(abc));
      broker.expect(
          """
          PFADD h a b c => 0
          PFCOUNT h missing => 3
          APPEND h tail => 31
          PFCOUNT h => -INVALIDOBJ Corrupted HLL object detected
          PFMERGE target h => -INVALIDOBJ Corrupted HLL object detected
          EXISTS target => 0
          SETRANGE h 0 x => 31
          PFADD h d => -WRONGTYPE Key is not a valid HyperLogLog string value.
          """);
    }
  }

  @Test
  void showsItsInsidesAndBecomesDenseAtTheSetSize() {
    try (TestBroker broker = new TestBroker()) {
      broker.expect(
          """
          PFSELFTEST => OK
          PFADD h a b => 1
          PFDEBUG DECODE h => "Z:12711 v:2,1 Z:3068 v:1,1 Z:603"
          PFMERGE twin h => OK
          PFDEBUG TODENSE twin => 1
          PFDEBUG TODENSE twin => 0
          PFCOUNT twin => 2
          CONFIG SET hll-sparse-max-bytes 0 => OK
          PFMERGE merged h => OK
          PFDEBUG ENCODING merged => dense
          PFDEBUG ENCODING h => sparse
          PFADD h c => 1
          PFDEBUG DECODE h => -ERR HLL encoding is not sparse
          """);
      assertThat(broker.call("PFDEBUG", "GETREG", "h").asList().get(12711).asLong()).isEqualTo(2);
    }
  }

  @Test
  void countsWhileTheJournalTakesNoWrites() {
    try (TestBroker broker = new TestBroker()) {
      broker.run("PFADD h a b c");
      int records = broker.journal().records().size();
      broker.journal().refuseWrites("the disk is full");
      broker.expect("PFCOUNT h => 3");
      assertThat(broker.journal().records()).hasSize(records);
    }
  }

  @Property(tries = 12, seed = "30121", shrinking = ShrinkingMode.OFF)
  void mergingEqualsAddingEverything(@ForAll long seed) {
    Random random = new Random(seed);
    int middle = random.nextInt(2_500);
    int end = middle + random.nextInt(2_500);
    try (TestBroker broker = new TestBroker()) {
      add(broker, "low", 0, middle);
      add(broker, "high", middle / 2, end);
      add(broker, "all", 0, middle);
      broker.beginSnapshot();
      add(broker, "all", middle, end);
      String count = broker.run("PFCOUNT all");
      assertThat(broker.run("PFCOUNT low high")).isEqualTo(count);
      broker.run("PFMERGE low high");
      assertThat(broker.run("PFCOUNT low")).isEqualTo(count);
    }
  }

  @Property(tries = 5, seed = "30122", shrinking = ShrinkingMode.OFF)
  void damageGivesACountOrNamesItself(@ForAll long seed) {
    Random random = new Random(seed);
    try (TestBroker broker = new TestBroker()) {
      for (int round = 0; round < 200; round++) {
        broker.run("DEL h");
        add(broker, "h", 0, random.nextInt(round % 20 == 0 ? 4_000 : 40));
        byte[] bytes = broker.call("GET", "h").asBytes();
        bytes[random.nextInt(bytes.length)] = (byte) random.nextInt();
        int length = bytes.length - (random.nextInt(4) == 0 ? 1 : 0);
        broker.call("SET", "h", Arrays.copyOf(bytes, length));
        for (String line : List.of("PFADD h x" + round, "PFCOUNT h", "PFMERGE h h")) {
          assertThat(broker.run(line)).matches("\\d+|OK|-INVALIDOBJ .*|-WRONGTYPE .*");
        }
      }
    }
  }

  private static void add(TestBroker broker, String key, int from, int to) {
    List<Object> arguments = new ArrayList<>(List.of(key));
    IntStream.range(from, to).forEach(arguments::add);
    broker.call("PFADD", arguments.toArray());
  }
}
