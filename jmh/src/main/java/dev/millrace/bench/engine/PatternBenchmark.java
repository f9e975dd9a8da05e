package dev.millrace.bench.engine;

import java.util.stream.IntStream;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Setup;

/** The search among patterns, for channels that come close to one and match none. */
public class PatternBenchmark extends BrokerBenchmark {
  @Param({"10", "10000", "100000"})
  public int patterns;

  @Param({"tenant.%d.*", "*.tenant.%d", "*.tenant.%d.*"})
  public String shape = "";

  private String[] channels = {};

  @Setup
  public void subscribe() {
    broker.psubscribe(
        message -> {},
        IntStream.range(0, patterns).mapToObj(shape::formatted).toArray(String[]::new));
    channels =
        IntStream.range(0, patterns)
            .mapToObj(i -> shape.formatted(patterns + i).replace("*", "orders"))
            .toArray(String[]::new);
  }

  @Benchmark
  public long publish() {
    return broker.publish(channels[random.nextInt(patterns)], "created");
  }
}
