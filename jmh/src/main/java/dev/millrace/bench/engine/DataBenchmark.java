package dev.millrace.bench.engine;

import dev.millrace.broker.Reply;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Setup;

/** Commands on random keys or members, among few and among many. Each leaves the size as it was. */
public class DataBenchmark extends BrokerBenchmark {
  private static final long HOUR_MILLIS = 3_600_000;

  @Param({"10", "1000000"})
  public int size;

  private final byte[] value = new byte[64];

  @Setup
  public void fill() {
    for (int i = 0; i < size; i++) {
      broker.call("SET", i, value);
      broker.call("LPUSH", "list", value);
      broker.call("HSET", "hash", i, value);
      broker.call("SADD", "set", i);
      broker.call("ZADD", "zset", random.nextInt(size), i);
    }
  }

  @Benchmark
  public Reply get() {
    return broker.call("GET", random.nextInt(size));
  }

  @Benchmark
  public Reply set() {
    return broker.call("SET", random.nextInt(size), value);
  }

  @Benchmark
  public Reply setWithDeadline() {
    long millis = HOUR_MILLIS + random.nextLong(HOUR_MILLIS);
    return broker.call("SET", random.nextInt(size), value, "PX", millis);
  }

  @Benchmark
  public Reply pushThenPop() {
    broker.call("LPUSH", "list", value);
    return broker.call("RPOP", "list");
  }

  @Benchmark
  public Reply hashSet() {
    return broker.call("HSET", "hash", random.nextInt(size), value);
  }

  @Benchmark
  public Reply setIsMember() {
    return broker.call("SISMEMBER", "set", random.nextInt(size));
  }

  @Benchmark
  public Reply sortedSetRescore() {
    return broker.call("ZADD", "zset", random.nextInt(size), random.nextInt(size));
  }
}
