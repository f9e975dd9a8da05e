package dev.millrace.client;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import dev.millrace.client.transport.InProcessTransport;
import java.net.SocketTimeoutException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Executor;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The grace period outlasts each test, and the clock stands still, so neither can help one. */
class ShutdownTest {
  private static final Duration ENDLESS = Duration.ofHours(1);

  @AutoClose final Rig rig = new Rig(Rig.Way.IN_PROCESS);
  @AutoClose final JobClient client = JobClient.connect(Rig.urlOf(rig.server.port()));
  private final JobQueue<String> queue = client.queue("work", String.class);
  private final JobQueue<String> observed = rig.client.queue("work", String.class);
  private final CountDownLatch started = new CountDownLatch(1);
  private final CountDownLatch release = new CountDownLatch(1);

  @ParameterizedTest
  @CsvSource({
    "worker first, throws",
    "worker first, wraps",
    "worker first, returns",
    "executor first, throws",
    "executor first, wraps",
    "plain executor first, throws"
  })
  void anExecutorsShutdownHandsBackWhatRunsAndWhatWaits(String order, String reaction)
      throws Exception {
    ThreadPoolExecutor pool =
        new ThreadPoolExecutor(1, 1, 0, TimeUnit.SECONDS, new LinkedBlockingQueue<>());
    Executor executor = order.startsWith("plain") ? task -> pool.execute(task) : pool;
    int jobs = order.startsWith("plain") ? 1 : 2;
    List<String> ids = queue.addAll(List.of("running", "queued").subList(0, jobs));
    Worker<String> worker =
        start(queue.worker(job -> holdAndReact(reaction)).concurrency(jobs).executor(executor));
    started.await();
    Rig.until(() -> pool.getQueue().size() == jobs - 1);

    if (order.equals("worker first")) {
      worker.beginClose();
    }
    pool.shutdownNow();
    if (order.startsWith("plain")) {
      Rig.until(pool::isTerminated);
      worker.close();
    }
    worker.awaitClosed();

    assertThat(ids)
        .map(id -> observed.get(id).orElseThrow())
        .allMatch(job -> job.state() == JobState.WAITING && job.failures() == 0);
  }

  @Test
  void anExecutorThatShutsDownGentlyFinishesItsJob() throws Exception {
    ExecutorService executor = Executors.newSingleThreadExecutor();
    queue.addAll(List.of("running", "untouched"));
    Worker<String> worker =
        start(queue.worker(job -> holdAndReact("throws")).maxPrefetch(0).executor(executor));
    started.await();
    executor.shutdown();
    release.countDown();
    worker.awaitClosed();
    assertThat(observed.counts())
        .containsEntry(JobState.COMPLETED, 1L)
        .containsEntry(JobState.WAITING, 1L);
  }

  @Test
  void aRealFailureCountsWhileClosingAndAnInterruptionCountsOtherwise() throws Exception {
    CompletableFuture<Worker<String>> worker = new CompletableFuture<>();
    queue.addAll(List.of("interrupted", "broken"));
    JobHandler<String> handler =
        job -> {
          if (job.payload().equals("interrupted")) {
            throw new InterruptedException();
          }
          worker.join().beginClose();
          throw new SocketTimeoutException();
        };
    worker.complete(start(queue.worker(handler)));
    worker.join().awaitClosed();
    assertThat(observed.counts()).containsEntry(JobState.FAILED, 2L);
  }

  @Test
  void aHandlerMayCloseItsClientAndGoOnUsingIt() throws Exception {
    String id = queue.add("last");
    JobQueue<String> other = client.queue("other", String.class);
    rig.client.queue("other", String.class).worker(job -> job.complete("helped")).start();
    Worker<String> worker =
        start(
            queue.worker(
                job -> {
                  client.close();
                  job.complete(other.await(other.add("x"), ENDLESS).result(String.class).get());
                }));
    worker.awaitClosed();
    client.close();

    assertThat(observed.outcome(id).join().result(String.class)).contains("helped");
    assertThatIllegalStateException().isThrownBy(() -> queue.worker(job -> {}).start());
  }

  @Test
  void handlersMayCloseEachOthersWorkers() throws Exception {
    List<Worker<String>> workers = new CopyOnWriteArrayList<>();
    CountDownLatch both = new CountDownLatch(2);
    JobHandler<String> handler =
        job -> {
          both.countDown();
          both.await();
          workers.forEach(Worker::close);
        };
    workers.add(start(queue.worker(handler)));
    workers.add(start(queue.worker(handler)));
    queue.addAll(List.of("a", "b"));
    Rig.untilCount(observed, JobState.COMPLETED, 2);
  }

  @Test
  void aListenerMayCloseItsClientWhileAHandlerWaitsForIt() throws Exception {
    queue
        .events()
        .only(JobEvent.Type.PROGRESS)
        .listen(
            event -> {
              client.close();
              release.countDown();
            });
    queue.add("x");
    start(
            queue.worker(
                job -> {
                  job.progress(1);
                  release.await();
                }))
        .awaitClosed();
    assertThat(observed.counts()).containsEntry(JobState.COMPLETED, 1L);
  }

  @Test
  void aStageOfAnAddMayCloseItsClient() throws Exception {
    try (Relay relay = new Relay(rig.server.port())) {
      JobClient own = Rig.connectWithTimeout(Rig.urlOf(relay.port()), "1h");
      relay.holdReplies();
      CompletableFuture<Void> stage =
          own.queue("work", String.class).addAsync("x", JobOptions.defaults()).thenRun(own::close);
      relay.letThrough(100_000);
      Rig.until(stage::isDone);
      own.close();
      assertThat(stage).isCompleted();
    }
  }

  @Test
  void anInterruptedThreadClosesInGoodOrderToo() throws Exception {
    queue.add("running");
    start(queue.worker(job -> holdAndReact("throws")));
    started.await();
    Thread.currentThread().interrupt();
    client.close();
    assertThat(Thread.interrupted()).isTrue();

    release.countDown();
    client.close();
    assertThat(observed.counts()).containsEntry(JobState.COMPLETED, 1L);
  }

  @Test
  void theBrokerMayCloseFirst() throws Exception {
    JobClient local = JobClient.on(new InProcessTransport(rig.broker));
    CompletableFuture<Throwable> error = new CompletableFuture<>();
    Worker<String> worker =
        start(local.queue("work", String.class).worker(job -> {}).onError(error::complete));
    rig.broker.close();
    assertThat(error.join()).hasMessageContaining("closed");
    local.close();
    worker.awaitClosed();
  }

  private static Worker<String> start(WorkerBuilder<String> worker) {
    return worker.shutdownGrace(ENDLESS).start();
  }

  private void holdAndReact(String reaction) throws InterruptedException {
    started.countDown();
    try {
      release.await();
    } catch (InterruptedException e) {
      switch (reaction) {
        case "throws" -> throw e;
        case "wraps" -> throw new IllegalStateException(e);
        default -> Thread.currentThread().interrupt();
      }
    }
  }
}
