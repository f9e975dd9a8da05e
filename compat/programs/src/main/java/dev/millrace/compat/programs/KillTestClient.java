package dev.millrace.compat.programs;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.client.JobClient;
import dev.millrace.client.JobQueue;
import java.time.Duration;
import java.util.List;
import java.util.Scanner;
import java.util.stream.IntStream;

/** The producer and the workers of test_kill.py: KillTestClient (produce | work) URL QUEUE. */
public final class KillTestClient {
  private static final int JOBS_PER_CALL = 20;

  public static void main(String[] args) {
    System.setProperty("org.slf4j.simpleLogger.defaultLogLevel", "off");
    JobClient client = JobClient.connect(args[1]);
    JobQueue<Integer> queue = client.queue(args[2], Integer.class);
    System.out.println("ready");
    if (args[0].equals("work")) {
      work(queue);
    } else {
      produce(queue);
      client.close();
    }
  }

  /** Adds up to each number that it reads, and prints the ids as they are acknowledged. */
  private static void produce(JobQueue<Integer> queue) {
    int next = 0;
    for (Scanner goals = new Scanner(System.in, UTF_8); goals.hasNextInt(); ) {
      for (int goal = goals.nextInt(); next < goal; ) {
        List<Integer> numbers =
            IntStream.range(next, Math.min(goal, next + JOBS_PER_CALL)).boxed().toList();
        System.out.println(String.join("\n", queue.addAll(numbers)));
        next += numbers.size();
      }
    }
  }

  /** Prints each job's id as it begins. */
  private static void work(JobQueue<Integer> queue) {
    queue
        .worker(
            job -> {
              System.out.println(job.id());
              Thread.sleep(2);
              job.complete(-job.payload());
            })
        .concurrency(4)
        .lease(Duration.ofSeconds(2))
        .start();
  }
}
