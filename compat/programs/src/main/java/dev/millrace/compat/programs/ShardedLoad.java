package dev.millrace.compat.programs;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.millrace.client.JobClient;
import dev.millrace.client.JobOptions;
import dev.millrace.client.JobQueue;
import dev.millrace.client.JobState;
import java.util.ArrayList;
import java.util.List;
import java.util.Scanner;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicIntegerArray;
import java.util.concurrent.atomic.AtomicLong;

/**
 * One producer and one worker on a queue of nine partitions: ShardedLoad URL QUEUE
 *
 * <p>After each round of jobs it prints the most milliseconds that one took from the call that
 * added it to its handler. Once its input ends, it prints how many it added.
 */
public final class ShardedLoad {
  private static final int GROUPS = 45;
  private static final int STEPS_PER_ROUND = 3;

  /** One of a group's jobs, which count from 1. */
  public record Step(int group, int number, long addedNanos) {}

  public static void main(String[] args) throws Exception {
    Thread input = new Thread(ShardedLoad::awaitEndOfInput);
    input.setDaemon(true);
    input.start();
    try (JobClient producing = JobClient.connect(args[0]);
        JobClient working = JobClient.connect(args[0])) {
      JobQueue<Step> queue = producing.shardedQueue(args[1], Step.class, 9);
      AtomicLong longestWaitNanos = new AtomicLong();
      Semaphore handled = work(working.shardedQueue(args[1], Step.class), longestWaitNanos);
      int steps = 0;
      for (; input.isAlive(); steps += STEPS_PER_ROUND) {
        produce(queue, steps);
        // The worker is a round behind, so there are always jobs to move and to fail over.
        handled.acquire(steps == 0 ? 0 : GROUPS * STEPS_PER_ROUND);
        long millis = NANOSECONDS.toMillis(longestWaitNanos.getAndSet(0));
        System.out.println(steps == 0 ? "millrace started" : "millrace ok " + millis);
        Thread.sleep(100);
      }
      handled.acquire(GROUPS * STEPS_PER_ROUND);
      // Closing would wait only a few seconds for acknowledgements that an election holds up.
      while (queue.counts().getOrDefault(JobState.ACTIVE, 0L) > 0) {
        Thread.sleep(20);
      }
      System.out.println("millrace added " + steps * GROUPS);
    }
  }

  /** It does not wait between a group's jobs, so their order is the client's to keep. */
  private static void produce(JobQueue<Step> queue, int stepsSoFar) {
    List<CompletableFuture<String>> adds = new ArrayList<>();
    for (int number = stepsSoFar + 1; number <= stepsSoFar + STEPS_PER_ROUND; number++) {
      for (int group = 0; group < GROUPS; group++) {
        Step step = new Step(group, number, System.nanoTime());
        adds.add(queue.addAsync(step, JobOptions.defaults().group("g" + group)));
      }
    }
    adds.forEach(CompletableFuture::join);
  }

  private static Semaphore work(JobQueue<Step> queue, AtomicLong longestWaitNanos) {
    Semaphore handled = new Semaphore(0);
    AtomicIntegerArray latest = new AtomicIntegerArray(GROUPS);
    queue
        .worker(
            job -> {
              Step step = job.payload();
              int before = latest.getAndSet(step.group, step.number);
              if (step.number != before + 1) {
                System.out.println("millrace wrong " + step + " after " + before);
              }
              longestWaitNanos.accumulateAndGet(System.nanoTime() - step.addedNanos, Math::max);
              handled.release();
            })
        .concurrency(16)
        .start();
    return handled;
  }

  private static void awaitEndOfInput() {
    new Scanner(System.in, UTF_8).forEachRemaining(word -> {});
  }
}
