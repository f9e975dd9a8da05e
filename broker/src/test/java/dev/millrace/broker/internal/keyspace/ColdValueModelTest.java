package dev.millrace.broker.internal.keyspace;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.broker.TestBroker;
import java.time.Duration;
import java.util.List;
import java.util.Random;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.ShrinkingMode;

/** Random commands on a few keys of changing types, beside a broker that has them in the heap. */
class ColdValueModelTest {
  /** In each, {@code K} is a key, {@code N} a small number, and {@code V} a value. */
  private static final List<String> COMMANDS =
      """
      SET K V; SET K N PX 1N; SET K V KEEPTTL GET; SET K V IFEQ V; MSET K V K V; SETNX K V; GET K
      MGET K K K; GETDEL K; GETEX K PX 1N; APPEND K V; SETRANGE K N V; GETRANGE K N -N; STRLEN K
      INCR K; DELEX K IFNE V; LCS K K LEN; SETBIT K N 1; BITCOUNT K; BITOP XOR K K K; PFADD K V
      PFCOUNT K; PFCOUNT K K; PFMERGE K K; HSET K N V N V; HSET K N N; HGETALL K; HDEL K N N
      HINCRBY K N 1; HMGET K N N; HPEXPIRE K 1N FIELDS 1 N; HGETDEL K FIELDS 1 N; RPUSH K N N
      LPOP K; SORT K BY k* GET k*->1 GET k* ALPHA; EXISTS K K; TYPE K; PTTL K; PEXPIRE K 1N; PERSIST K
      RENAME K K; COPY K K REPLACE; DEL K; DEL K K; OBJECT ENCODING K; DUMP K
      """
          .lines()
          .flatMap(line -> Stream.of(line.split("; ")))
          .toList();

  private int tries;

  @Property(tries = 4, seed = "1603", shrinking = ShrinkingMode.OFF)
  void everyCommandRepliesAsOnValuesInTheHeap(@ForAll long seed) {
    Random random = new Random(seed);
    try (TestBroker cold = tries++ % 2 == 0 ? TestBroker.allCold() : TestBroker.partlyCold();
        TestBroker hot = TestBroker.spillingAt("1gb")) {
      for (int step = 1; step <= 2_500; step++) {
        String line = fillIn(COMMANDS.get(random.nextInt(COMMANDS.size())), random);
        assertThat(cold.run(line)).as("step %d: %s", step, line).isEqualTo(hot.run(line));
        if (step % 10 == 0) {
          cold.advance(Duration.ofMillis(3));
          hot.advance(Duration.ofMillis(3));
        }
        if (step % 900 == 0) {
          cold.beginSnapshot();
        }
      }
      assertThat(cold.blocks().reads()).isPositive();
    }
  }

  private static String fillIn(String command, Random random) {
    return Pattern.compile("(?<![A-Z])[KNV]\\b")
        .matcher(command)
        .replaceAll(
            found ->
                switch (found.group()) {
                  case "K" -> "k" + random.nextInt(8);
                  case "N" -> "" + random.nextInt(8);
                  default -> "v".repeat(1 + 70 * random.nextInt(5));
                });
  }
}
