package dev.millrace.client;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.millrace.client.MockCluster.Mishap;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.FutureTask;
import java.util.concurrent.Semaphore;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** The clock stands still, so no lapsed lease can hide a take that went astray. */
class FailoverTest {
  @AutoClose final Rig rig = new Rig(Rig.Way.IN_PROCESS);
  private MockCluster cluster;
  private JobClient client;
  private JobQueue<Integer> numbered;

  @BeforeEach
  void connect() throws IOException {
    cluster = new MockCluster(rig.broker);
    client = JobClient.connect(cluster.url());
    numbered = client.queue("work", Integer.class);
  }

  @AfterEach
  void disconnect() throws IOException {
    client.close();
    cluster.close();
  }

  @ParameterizedTest
  @EnumSource
  void pipelinedJobsAreAddedOnceAndInOrder(Mishap mishap) throws Exception {
    List<CompletableFuture<String>> adds = new ArrayList<>();
    for (int number = 0; number < 300; number++) {
      adds.add(addToOneGroup(number));
      if (number % 100 == 50) {
        adds.get(number - 45).join();
        replaceLeader(mishap);
      }
    }
    assertAddedOnceAndInOrder(adds);
  }

  @Test
  void aRefusedJobIsNotOvertakenWithinItsGroup() {
    List<CompletableFuture<String>> adds =
        IntStream.range(0, 300).mapToObj(this::addToOneGroup).toList();
    adds.get(5).join();
    cluster.refuseOnce(MockCluster.shardOf("work"));
    assertAddedOnceAndInOrder(adds);
  }

  @ParameterizedTest
  @EnumSource
  void aWorkerAndAListenerCarryOn(Mishap mishap) throws Exception {
    List<Integer> numbers = IntStream.range(0, 100).boxed().toList();
    List<Integer> handled = new CopyOnWriteArrayList<>();
    List<String> heard = new CopyOnWriteArrayList<>();
    numbered.events().only(JobEvent.Type.COMPLETED).listen(event -> heard.add(event.jobId()));
    List<String> ids = numbered.addAll(numbers);
    JobHandler<Integer> handler =
        job -> {
          handled.add(job.payload());
          if (job.payload() == 50) {
            replaceLeader(mishap);
          }
        };
    numbered.worker(handler).concurrency(3).maxPrefetch(0).start();
    Rig.until(() -> heard.size() >= ids.size());
    assertThat(heard).containsExactlyInAnyOrderElementsOf(ids);
    assertThat(handled).containsExactlyInAnyOrderElementsOf(numbers);
  }

  @ParameterizedTest
  @EnumSource(names = {"DIES", "FREEZES"})
  void aShardThatIsDownHoldsUpNoOther(Mishap mishap) throws Exception {
    JobQueue<String> queue = client.shardedQueue("work", String.class, 6);
    queue.admin().configure(new QueueSettings().keepCompleted(100_000));
    JobQueue<String> down = partitionOn(1, queue);
    JobQueue<String> up = partitionOn(0, queue);
    down.addAll(List.of("its verdict is stuck", "its take is stuck"));
    Semaphore mayEnd = new Semaphore(0);
    queue.worker(job -> mayEnd.acquire()).maxPrefetch(0).start();
    Rig.until(mayEnd::hasQueuedThreads);
    cluster.fail(1, mishap);
    mayEnd.release(100_000);

    List<String> ids = up.addAll(Collections.nCopies(20, "goes on"));
    Rig.untilCount(up, JobState.COMPLETED, 20);
    assertThat(queue.get(ids.get(0)).orElseThrow().payload()).isEqualTo("goes on");
    // Once the silence is noticed, new jobs go around it.
    List<CompletableFuture<String>> adds = new ArrayList<>();
    Rig.until(
        () -> {
          adds.add(queue.addAsync("new", JobOptions.defaults()));
          List<CompletableFuture<String>> earlier =
              adds.subList(Math.max(0, adds.size() - 24), Math.max(0, adds.size() - 12));
          return earlier.size() == 12 && earlier.stream().allMatch(CompletableFuture::isDone);
        });

    cluster.elect(1);
    Rig.untilCount(queue, JobState.COMPLETED, 22 + adds.size());
  }

  @Test
  void aCallEndsAtItsTimeoutOrWithItsClient() throws Exception {
    CompletableFuture<String> cutShort;
    try (JobClient impatient = Rig.connectWithTimeout(cluster.url(), "400ms")) {
      JobQueue<String> queue = impatient.queue("work", String.class);
      cluster.fail(MockCluster.shardOf("work"), Mishap.HANDS_OVER);
      // The deadline may also fall before a refusal has come back, and then says only that.
      Rig.until(
          () -> {
            Throwable failure = catchThrowable(queue::counts);
            assertThat(failure).hasMessageStartingWith("UNREACHABLE ");
            return failure.getMessage().matches("UNREACHABLE 127.0.0.1:.*TRYAGAIN.*");
          });
      cutShort = queue.addAsync("x", JobOptions.defaults());
    }
    assertThatThrownBy(cutShort::join).hasMessageContaining("UNREACHABLE");
  }

  @Test
  void listingTheQueuesEndsWithItsClient() throws Exception {
    cluster.fail(0, Mishap.FREEZES);
    cluster.fail(1, Mishap.FREEZES);
    FutureTask<List<String>> names = new FutureTask<>(client::queueNames);
    Thread lister = new Thread(names);
    lister.setDaemon(true);
    lister.start();
    Rig.until(() -> lister.getState() == Thread.State.WAITING);
    client.close();
    assertThatThrownBy(() -> names.get(30, SECONDS)).hasMessageContaining("UNREACHABLE");
  }

  private JobQueue<String> partitionOn(int shard, JobQueue<String> queue) {
    return rig.client.queue(
        queue.keys().stream()
            .filter(key -> MockCluster.shardOf(key) == shard)
            .findFirst()
            .orElseThrow(),
        String.class);
  }

  private CompletableFuture<String> addToOneGroup(int number) {
    return numbered.addAsync(number, JobOptions.defaults().group("ann"));
  }

  private void assertAddedOnceAndInOrder(List<CompletableFuture<String>> adds) {
    adds.forEach(CompletableFuture::join);
    assertThat(rig.client.queue("work", Integer.class).list(JobState.WAITING, 0, 1000).items())
        .map(JobDetails::payload)
        .isEqualTo(IntStream.range(0, adds.size()).boxed().toList());
  }

  private void replaceLeader(Mishap mishap) throws IOException {
    cluster.fail(MockCluster.shardOf("work"), mishap);
    cluster.elect(MockCluster.shardOf("work"));
  }
}
