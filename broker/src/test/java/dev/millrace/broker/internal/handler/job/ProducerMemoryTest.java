package dev.millrace.broker.internal.handler.job;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.broker.Broker;
import dev.millrace.broker.Reply;
import dev.millrace.broker.TestBroker;
import dev.millrace.broker.time.ManualClock;
import java.nio.file.Path;
import java.util.List;
import java.util.function.ObjIntConsumer;
import org.junit.jupiter.api.Test;

/** Compares what marks and one-bit tombstones are counted as with what the collector frees. */
class ProducerMemoryTest {
  private static final int ADDS = 5000;

  /** The measuring needs a JVM in which nothing else runs. */
  @Test
  void marksAndTombstonesTakeWhatTheyAreCountedAs() throws Exception {
    Process process =
        new ProcessBuilder(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-Xmx256m",
                "-XX:+UseSerialGC",
                "-XX:MarkSweepDeadRatio=0",
                "-XX:-UseTLAB",
                "-XX:TieredStopAtLevel=1",
                "-cp",
                System.getProperty("java.class.path"),
                Measuring.class.getName())
            .redirectErrorStream(true)
            .start();
    String output = new String(process.getInputStream().readAllBytes(), UTF_8);
    assertThat(process.waitFor()).as(output).isZero();
  }

  static final class Measuring {
    public static void main(String[] arguments) {
      compare("many producers", (broker, i) -> add(broker, "producer-" + i, 1));
      compare("gaps between serials", (broker, i) -> add(broker, "producer", i * 100 + 1));
    }

    private static void add(Broker broker, String producer, int serial) {
      broker.call("JOB.ADD", "q", "x", "PRODUCER", producer, serial, 1);
    }

    private static void compare(String what, ObjIntConsumer<Broker> add) {
      try (Broker broker = Broker.builder().clock(new ManualClock(TestBroker.START)).build()) {
        broker.call("QUEUE.CONFIG", "q", "keep-events", 0, "keep-completed", 0);
        for (int i = 0; i < ADDS; i++) {
          add.accept(broker, i);
          List<Reply> job = broker.call("JOB.TAKE", "q").asList().get(0).asList();
          broker.call("JOB.DONE", "q", job.get(0).asString(), job.get(1).asString());
        }
        long countedBytes = broker.call("MEMORY", "USAGE", "q").asLong();
        long beforeBytes = liveBytes();
        broker.call("DEL", "q");
        double freedBytes = (double) (beforeBytes - liveBytes());
        assertThat(countedBytes / freedBytes).as(what).isBetween(0.97, 1.2);
      }
    }

    private static long liveBytes() {
      System.gc();
      return Runtime.getRuntime().totalMemory() - Runtime.getRuntime().freeMemory();
    }
  }
}
