package dev.millrace.bench.engine;

import dev.millrace.broker.Reply;
import java.util.List;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Setup;

/** A job's whole life, one command for each transition, beside few or many delayed jobs. */
public class JobBenchmark extends BrokerBenchmark {
  private static final long DAY_MILLIS = 86_400_000;

  @Param({"0", "1000000"})
  public int delayedJobs;

  private final byte[] payload = new byte[64];

  @Setup
  public void fill() {
    for (int i = 0; i < delayedJobs; i++) {
      broker.call("JOB.ADD", "jobs", payload, "DELAY", DAY_MILLIS + random.nextLong(DAY_MILLIS));
    }
  }

  @Benchmark
  public Reply addTakeDone() {
    broker.call("JOB.ADD", "jobs", payload);
    List<Reply> job = broker.call("JOB.TAKE", "jobs").asList().get(0).asList();
    return broker.call("JOB.DONE", "jobs", job.get(0).asBytes(), job.get(1).asBytes());
  }
}
