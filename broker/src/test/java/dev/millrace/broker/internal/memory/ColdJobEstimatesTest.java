package dev.millrace.broker.internal.memory;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.broker.Broker;
import dev.millrace.broker.ListBlocks;
import dev.millrace.broker.TestBroker;
import dev.millrace.broker.internal.assembly.EngineAssembly;
import dev.millrace.broker.internal.engine.Engine;
import dev.millrace.broker.internal.journal.JournaledState;
import dev.millrace.broker.internal.journal.NoJournal;
import dev.millrace.broker.time.ManualClock;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.UUID;
import java.util.function.Function;
import org.junit.jupiter.api.Test;

/** What a job on disk leaves in the heap, by the garbage collector's count and by the broker's. */
class ColdJobEstimatesTest {
  private static final int BATCH_JOBS = 500;

  private record JobBytes(double counted, double live) {}

  private record Shape(String name, int maxJobBytes, Function<Random, String> options) {}

  private static final List<Shape> SHAPES =
      List.of(
          new Shape("waiting", 24, random -> "PRIORITY 0"),
          new Shape("ten priorities", 24, random -> "PRIORITY " + random.nextInt(10)),
          new Shape("random delays", 24, random -> "DELAY " + random.nextInt(1, 86_400_000)),
          new Shape("large groups", 24, random -> "GROUP " + random.nextInt(10)),
          new Shape("groups of ten", 48, random -> "GROUP " + random.nextInt(2000)));

  @Test
  void aJobOnDiskTakesFewBytesAndIsCountedAsThat() throws Exception {
    Collector.runAlone(ColdJobEstimatesTest.class);
  }

  /** It may be given a number of jobs. */
  public static void main(String[] args) {
    int jobs = args.length == 0 ? 20_000 : Integer.parseInt(args[0]);
    // What classes and first uses take would otherwise count against the first shape.
    measure(SHAPES.get(0), BATCH_JOBS);
    for (Shape shape : SHAPES) {
      JobBytes bytes = measure(shape, jobs);
      System.out.printf("%s: %.1f B counted, %.1f B live%n", shape.name, bytes.counted, bytes.live);
      assertThat(bytes.live).as(shape.name).isLessThan(shape.maxJobBytes);
      assertThat(bytes.counted).as(shape.name).isBetween(bytes.live * 0.9, bytes.live * 1.3);
    }
  }

  private static JobBytes measure(Shape shape, int jobs) {
    try (Broker broker =
        Broker.builder()
            .customize(EngineAssembly.class, parts -> parts.journal(new BlocksOnly()))
            .config("spill-to-disk", "always")
            .clock(new ManualClock(TestBroker.START))
            .seed(1)
            .build()) {
      broker.call("QUEUE.CONFIG", "q", "keep-events", 0);
      Random random = new Random(1);
      for (int added = 0; added < jobs; added += BATCH_JOBS) {
        List<Object> batch = new ArrayList<>(List.of("q"));
        for (int i = 0; i < BATCH_JOBS; i++) {
          String id = new UUID(random.nextLong(), random.nextLong()).toString();
          batch.addAll(List.of("JOB", new byte[200], "ID", id));
          batch.addAll(List.of(shape.options.apply(random).split(" ")));
        }
        broker.call("JOB.MADD", batch.toArray());
      }
      broker.call("SET", "next", "command");
      long countedBytes = countedBytes(broker);
      long liveBytes = Collector.liveBytes();
      broker.call("DEL", "q");
      double counted = (double) (countedBytes - countedBytes(broker)) / jobs;
      double live = (double) (liveBytes - Collector.liveBytes()) / jobs;
      return new JobBytes(counted, live);
    }
  }

  private static long countedBytes(Broker broker) {
    Engine engine = broker.unwrap(Engine.class);
    return engine.call(engine.memory()::usedBytes);
  }

  /** It keeps no records, and its blocks are as alive after the queue's deletion as before. */
  private static final class BlocksOnly extends NoJournal {
    @Override
    public void open(JournaledState state) {
      state.useBlocks(new ListBlocks());
    }
  }
}
