package dev.millrace.cluster;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.broker.Broker;
import dev.millrace.broker.Reply;
import dev.millrace.broker.internal.engine.Engine;
import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.CompletableFuture;

/** A queue of numbered jobs that do not compress, which must come out whole and in order. */
public final class Backlog {
  private static final int JOB_BYTES = 8 << 10;
  private static final int BATCH_JOBS = 32;
  private static final int PAYLOAD_FIELD = 3;

  private final String queue;
  private int added;
  private int worked;

  public Backlog(String queue) {
    this.queue = queue;
  }

  public static long diskBytes(Broker broker) {
    return broker.unwrap(Engine.class).keyspace().coldData().diskBytes();
  }

  public static void assertOnDisk(Broker broker, long leastDiskBytes, long mostHeapBytes) {
    Engine engine = broker.unwrap(Engine.class);
    assertThat(engine.call(() -> diskBytes(broker))).isGreaterThan(leastDiskBytes);
    assertThat(engine.call(engine.memory()::usedBytes)).isLessThan(mostHeapBytes);
  }

  public void add(Broker leader, long bytes) {
    for (long left = bytes / JOB_BYTES; left > 0; left -= BATCH_JOBS) {
      List<CompletableFuture<Reply>> replies = new ArrayList<>();
      for (int i = 0; i < Math.min(left, BATCH_JOBS); i++) {
        replies.add(leader.callAsync("JOB.ADD", queue, payload(added++)));
      }
      replies.forEach(CompletableFuture::join);
    }
  }

  /** Completes the oldest jobs. */
  public void work(Broker leader, long bytes) {
    long end = worked + bytes / JOB_BYTES;
    while (worked < end) {
      List<Reply> jobs =
          leader.call("JOB.TAKE", queue, "COUNT", Math.min(BATCH_JOBS, end - worked)).asList();
      assertThat(jobs).isNotEmpty();
      List<CompletableFuture<Reply>> replies = new ArrayList<>();
      for (Reply job : jobs) {
        List<Reply> fields = job.asList();
        assertThat(fields.get(PAYLOAD_FIELD).asBytes()).isEqualTo(payload(worked++));
        replies.add(
            leader.callAsync("JOB.DONE", queue, fields.get(0).asBytes(), fields.get(1).asBytes()));
      }
      replies.forEach(CompletableFuture::join);
    }
  }

  public void drain(Broker leader) {
    work(leader, (long) (added - worked) * JOB_BYTES);
    assertHeldBy(leader);
  }

  /** Checks the count of unfinished jobs. */
  public void assertHeldBy(Broker broker) {
    assertThat(broker.call("QUEUE.INFO", queue).asMap().get("unfinished").asLong())
        .isEqualTo(added - worked);
  }

  private static byte[] payload(int number) {
    byte[] payload = new byte[JOB_BYTES];
    new SplittableRandom(number).nextBytes(payload);
    return payload;
  }
}
