package dev.millrace.bench.engine;

import static java.nio.charset.StandardCharsets.US_ASCII;

import dev.millrace.broker.Reply;
import java.util.ArrayList;
import java.util.List;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.OperationsPerInvocation;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Setup;

/** The time for one job's whole life under default settings, alone and in batches. */
public class JobBenchmark extends BrokerBenchmark {
  private static final long DAY_MILLIS = 86_400_000;
  private static final int DELAYED_JOBS = 1_000_000;
  private static final int GROUPS = 100_000;
  private static final int BATCH = 100;
  private static final byte[] QUEUE = "jobs".getBytes(US_ASCII);
  private static final byte[] JOB = "JOB".getBytes(US_ASCII);
  private static final byte[] GROUP = "GROUP".getBytes(US_ASCII);
  private static final byte[] DONE = "DONE".getBytes(US_ASCII);
  private static final byte[] NO_RESULT = {};

  /** What else the queue holds. */
  public enum Backlog {
    NONE,
    /** A million jobs that are due in a day or two. */
    DELAYED,
    /** 100,000 waiting jobs, each of a group of its own. New jobs join these groups in turn. */
    GROUPS
  }

  @Param public Backlog backlog = Backlog.NONE;

  private final byte[] payload = new byte[64];
  private long added;

  @Setup
  public void fill() {
    for (int i = 0; backlog == Backlog.DELAYED && i < DELAYED_JOBS; i++) {
      broker.call("JOB.ADD", QUEUE, payload, "DELAY", DAY_MILLIS + random.nextLong(DAY_MILLIS));
    }
    for (int i = 0; backlog == Backlog.GROUPS && i < GROUPS; i++) {
      broker.call("JOB.ADD", withJob(arguments()).toArray());
    }
  }

  @Benchmark
  public Reply oneAtATime() {
    broker.call("JOB.ADD", withJob(arguments()).toArray());
    List<Reply> job = broker.call("JOB.TAKE", QUEUE).asList().get(0).asList();
    return broker.call("JOB.DONE", QUEUE, job.get(0).asBytes(), job.get(1).asBytes());
  }

  @Benchmark
  @OperationsPerInvocation(BATCH)
  public Reply inBatches() {
    List<Object> add = arguments();
    for (int i = 0; i < BATCH; i++) {
      add.add(JOB);
      withJob(add);
    }
    broker.call("JOB.MADD", add.toArray());
    List<Object> acknowledge = arguments();
    for (Reply job : broker.call("JOB.TAKE", QUEUE, "COUNT", BATCH).asList()) {
      acknowledge.add(DONE);
      acknowledge.add(job.asList().get(0).asBytes());
      acknowledge.add(job.asList().get(1).asBytes());
      acknowledge.add(NO_RESULT);
    }
    return broker.call("JOB.ACK", acknowledge.toArray());
  }

  private static List<Object> arguments() {
    return new ArrayList<>(List.of(QUEUE));
  }

  private List<Object> withJob(List<Object> arguments) {
    arguments.add(payload);
    if (backlog == Backlog.GROUPS) {
      arguments.add(GROUP);
      arguments.add(added++ % GROUPS);
    }
    return arguments;
  }
}
