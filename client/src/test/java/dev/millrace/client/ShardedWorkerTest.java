package dev.millrace.client;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.Semaphore;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;
import net.jqwik.api.constraints.Size;
import org.junit.jupiter.api.Test;

class ShardedWorkerTest {
  @Property(tries = 15, seed = "9")
  void anyNumberOfWorkersRunEachJobOnceAndEachGroupInOrder(
      @ForAll @IntRange(min = 1, max = 9) int partitions,
      @ForAll @Size(min = 1, max = 3) List<@IntRange(min = 1, max = 4) Integer> concurrencies,
      @ForAll @IntRange(min = 1, max = 5) int batchSize,
      @ForAll @Size(max = 300) List<@IntRange(max = 11) Integer> groups)
      throws Exception {
    try (Rig rig = new Rig(Rig.Way.IN_PROCESS)) {
      JobQueue<Integer> queue = rig.client.shardedQueue("work", Integer.class, partitions);
      Map<Integer, List<Integer>> expected = new ConcurrentHashMap<>();
      Map<Integer, List<Integer>> handled = new ConcurrentHashMap<>();
      BatchHandler<Integer> handler =
          jobs -> jobs.forEach(job -> note(handled, groups.get(job.payload()), job.payload()));
      concurrencies.forEach(n -> queue.batchWorker(batchSize, handler).concurrency(n).start());
      List<NewJob<Integer>> jobs = new ArrayList<>();
      for (int n = 0; n < groups.size(); n++) {
        note(expected, groups.get(n), n);
        jobs.add(new NewJob<>(n, JobOptions.defaults().group("g" + groups.get(n))));
      }
      queue.addJobs(jobs);
      Rig.untilCount(queue, JobState.COMPLETED, groups.size());
      assertThat(handled).isEqualTo(expected);
    }
  }

  @Test
  void oneWorkerServesThePartitionsInTurnAndLeasesOnlyWhatItRuns() throws Exception {
    try (Rig rig = new Rig(Rig.Way.IN_PROCESS)) {
      JobQueue<String> queue = rig.client.shardedQueue("work", String.class, 4);
      for (String key : queue.keys()) {
        rig.client.queue(key, String.class).addAll(Collections.nCopies(200, key));
      }
      BlockingQueue<String> begun = new LinkedBlockingQueue<>();
      Semaphore mayEnd = new Semaphore(0);
      JobHandler<String> handler =
          job -> {
            begun.add(job.payload());
            mayEnd.acquire();
          };
      queue.worker(handler).maxPrefetch(0).stallAfter(Duration.ofDays(1)).start();

      List<String> order = new ArrayList<>();
      for (int n = 0; n <= 12; n++) {
        order.add(begun.take());
        Rig.until(() -> waitingForRoom() == 4);
        assertThat(queue.counts())
            .containsEntry(JobState.ACTIVE, 1L)
            .containsEntry(JobState.COMPLETED, (long) n);
        mayEnd.release();
      }
      mayEnd.release(1000);
      // The first job goes to whoever asks first, before the others have joined the line.
      List<String> round = order.subList(1, 5);
      assertThat(round).containsExactlyInAnyOrderElementsOf(queue.keys());
      assertThat(List.of(order.subList(5, 9), order.subList(9, 13))).containsOnly(round);
    }
  }

  @Test
  void oneBusyPartitionGetsTheWholeConcurrency() throws Exception {
    try (Rig rig = new Rig(Rig.Way.NETWORK)) {
      JobQueue<String> queue = rig.client.shardedQueue("work", String.class, 6);
      Semaphore mayEnd = new Semaphore(0);
      queue.worker(job -> mayEnd.acquire()).concurrency(4).start();
      rig.client.queue(queue.keys().get(2), String.class).addAll(Collections.nCopies(9, "x"));
      Rig.untilCount(queue, JobState.ACTIVE, 4);
      mayEnd.release(9);
      Rig.untilCount(queue, JobState.COMPLETED, 9);
    }
  }

  /** How many partitions have asked for their turn. One that waits for the lock has yet to ask. */
  private static long waitingForRoom() {
    return Thread.getAllStackTraces().values().stream()
        .map(Arrays::toString)
        .filter(stack -> stack.contains("awaitRoom") && stack.contains("awaitUninterruptibly"))
        .count();
  }

  private static void note(Map<Integer, List<Integer>> byGroup, int group, int number) {
    byGroup.computeIfAbsent(group, unused -> new CopyOnWriteArrayList<>()).add(number);
  }
}
