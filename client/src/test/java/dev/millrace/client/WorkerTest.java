package dev.millrace.client;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class WorkerTest extends OnEachTransport {
  private static final Duration AMPLE = Duration.ofMinutes(2);

  private final CountDownLatch started = new CountDownLatch(1);
  private final CountDownLatch release = new CountDownLatch(1);

  @Test
  void aCallerAwaitsAResult() throws Exception {
    queue
        .worker(
            job -> {
              job.progress(50);
              job.log("half way");
              job.complete(Map.of("length", job.payload().length()));
            })
        .start();
    String id = queue.add("four");

    assertThat(queue.await(id, AMPLE).result(String.class)).contains("{\"length\":4}");
    assertThat(queue.outcome(id).join().status()).isEqualTo(JobOutcome.Status.COMPLETED);
    assertThat(queue.logs(id)).containsExactly("half way");
    JobDetails<String> done = queue.get(id).orElseThrow();
    assertThat(done.progress(Integer.class)).contains(50);
    assertThat(done.holder().orElseThrow()).contains(":" + ProcessHandle.current().pid() + ":");
    assertThat(queue.await("unknown", AMPLE).status()).isEqualTo(JobOutcome.Status.GONE);
  }

  @Test
  void awaitingGivesUpInTime() {
    String id = queue.add("never worked");
    assertThatThrownBy(() -> queue.await(id, Duration.ofMillis(1)))
        .isInstanceOf(TimeoutException.class);
  }

  @Test
  void failuresUseAttemptsUnlessTheyAreUnrecoverable() throws Exception {
    List<String> tries = new CopyOnWriteArrayList<>();
    queue
        .worker(
            job -> {
              tries.add(job.payload() + job.attempt());
              throw job.payload().equals("fatal")
                  ? new UnrecoverableException("no such user")
                  : new IOException("down");
            })
        .start();

    assertThat(queue.await(queue.add("flaky", OPTIONS.attempts(2)), AMPLE).error())
        .contains("java.io.IOException: down");
    assertThat(queue.await(queue.add("fatal", OPTIONS.attempts(5)), AMPLE).error())
        .contains("no such user");
    assertThat(tries).containsExactly("flaky1", "flaky2", "fatal1");
  }

  @Test
  void aSnoozeUsesNoAttempt() throws Exception {
    queue.worker(job -> job.snooze(Duration.ofMinutes(5))).start();
    String id = queue.add("not yet");
    Rig.untilCount(queue, JobState.DELAYED, 1);
    assertThat(queue.get(id).orElseThrow().failures()).isZero();
  }

  @Test
  void aPayloadThatDoesNotParseFailsOnlyItsOwnJob() throws Exception {
    List<String> ids =
        queue.addAll(
            List.of(
                "{\"to\":\"a\"}",
                "{broken",
                "null",
                "{\"to\":\"b\",\"new\":1}",
                "{\"to\":\"refused\"}"));
    rig.client
        .queue("work", Rig.Mail.class)
        .batchWorker(
            10,
            jobs ->
                jobs.stream()
                    .filter(job -> job.payload().to().equals("refused"))
                    .forEach(job -> job.fail("bounced")))
        .start();

    assertThat(ids.stream().map(id -> queue.outcome(id).join().error().orElse("")))
        .satisfiesExactly(
            error -> assertThat(error).isEmpty(),
            error -> assertThat(error).startsWith("the payload is not JSON for").contains("Mail"),
            error -> assertThat(error).endsWith("it is null"),
            error -> assertThat(error).isEmpty(),
            error -> assertThat(error).isEqualTo("bounced"));
  }

  @Test
  void groupsKeepTheirOrderUnderConcurrencyAndRetries() throws Exception {
    Map<String, List<Integer>> seen = new ConcurrentHashMap<>();
    JobQueue<Integer> numbers = rig.client.queue("numbers", Integer.class);
    numbers.admin().configure(new QueueSettings().keepCompleted(3000));
    numbers.addJobs(
        IntStream.range(0, 3000)
            .mapToObj(
                i -> new NewJob<>(i, OPTIONS.name("g" + i % 30).group("g" + i % 30).attempts(2)))
            .toList());
    for (int i = 0; i < 2; i++) {
      numbers
          .worker(
              job -> {
                if (job.payload() % 7 == 0 && job.attempt() == 1) {
                  job.fail("once");
                } else {
                  seen.computeIfAbsent(job.name(), group -> new CopyOnWriteArrayList<>())
                      .add(job.payload());
                }
              })
          .concurrency(4)
          .start();
    }
    Rig.untilCount(numbers, JobState.COMPLETED, 3000);
    assertThat(seen.values())
        .hasSize(30)
        .allSatisfy(order -> assertThat(order).hasSize(100).isSorted());
  }

  @Test
  void slowHandlersHoldNoMoreThanTheyRun() throws Exception {
    ExecutorService executor = Executors.newCachedThreadPool(task -> new Thread(task, "chosen"));
    List<String> threads = new CopyOnWriteArrayList<>();
    queue.addAll(Collections.nCopies(10, "slow"));
    try (Worker<String> worker =
        queue
            .worker(
                job -> {
                  threads.add(Thread.currentThread().getName());
                  release.await();
                })
            .concurrency(3)
            .executor(executor)
            .start()) {
      Rig.until(() -> threads.size() == 3);
      assertThat(queue.counts())
          .containsEntry(JobState.ACTIVE, 3L)
          .containsEntry(JobState.WAITING, 7L);
      assertThat(threads).containsOnly("chosen");
      release.countDown();
    } finally {
      executor.shutdown();
    }
  }

  @Test
  void jobsTakenAheadGoBackWhenAHandlerTurnsSlow() throws Exception {
    queue.addAll(Collections.nCopies(500, "quick"));
    queue.add("slow");
    queue.addAll(Collections.nCopies(500, "behind"));
    AtomicInteger done = new AtomicInteger();
    queue
        .worker(
            job -> {
              if (job.payload().equals("slow")) {
                hold(job);
              } else {
                done.incrementAndGet();
              }
            })
        .start();
    started.await();

    // On a stalled machine the slow job may have gone back once, and been overtaken.
    Rig.untilCount(queue, JobState.WAITING, 1000 - done.get());
    release.countDown();
    Rig.until(
        () -> queue.counts().get(JobState.WAITING) + queue.counts().get(JobState.ACTIVE) == 0);
  }

  @Test
  void aLongJobKeepsItsLease() throws Exception {
    String id = queue.add("long");
    queue.worker(this::hold).lease(Duration.ofSeconds(10)).start();
    started.await();
    for (int i = 0; i < 2; i++) {
      rig.clock.advance(Duration.ofSeconds(6));
      long renewed = rig.clock.wallMillis() + 10_000;
      Rig.until(
          () ->
              rig.broker.call("JOB.GET", "work", id).asMap().get("lease-until").asLong()
                  == renewed);
    }
    release.countDown();

    assertThat(queue.await(id, AMPLE).status()).isEqualTo(JobOutcome.Status.COMPLETED);
    assertThat(queue.get(id).orElseThrow().stalls()).isZero();
  }

  @Test
  void cancellingInterruptsOnlyThatJob() throws Exception {
    String id = queue.add("endless");
    String next = queue.add("next");
    queue
        .worker(
            job -> {
              if (job.payload().equals("endless")) {
                hold(job);
              }
              job.complete(Thread.currentThread().isInterrupted());
            })
        .start();
    started.await();
    queue.cancel(id);

    assertThat(queue.await(next, AMPLE).result(Boolean.class)).contains(false);
    assertThat(queue.await(id, AMPLE).error()).contains("cancelled");
  }

  @Test
  void aHandlerThatOutlastsItsTimeoutKeepsItsGroupUntilItEnds() throws Exception {
    CompletableFuture<Job<String>> running = new CompletableFuture<>();
    CompletableFuture<Boolean> mayEnd = new CompletableFuture<>();
    queue.add("deaf", OPTIONS.group("ann").timeout(Duration.ofSeconds(1)));
    String next = queue.add("next", OPTIONS.group("ann"));
    queue.worker(job -> job.complete(running.complete(job) && mayEnd.join())).start();
    Job<String> deaf = running.join();
    rig.clock.advance(Duration.ofSeconds(2));
    Rig.until(deaf::isLost);
    assertThat(rig.broker.call("JOB.READY", "work").asLong()).isZero();

    mayEnd.complete(true);
    assertThat(queue.await(next, AMPLE).status()).isEqualTo(JobOutcome.Status.COMPLETED);
  }

  @Test
  void anErrorReplyIsNotSentAgain() {
    rig.broker.call("SET", "work", "no queue");
    assertThatThrownBy(() -> queue.add("x")).hasMessageStartingWith("WRONGTYPE");
    assertThat(rig.broker.call("INFO", "errorstats").asString()).contains("WRONGTYPE:count=1\r");
  }

  @Test
  void closingFinishesWhatRunsAndTakesNoMore() throws Exception {
    queue.addAll(List.of("running", "untouched"));
    Worker<String> worker =
        queue
            .worker(job -> job.complete(job.payload()))
            .executor(
                task ->
                    new Thread(
                            () -> {
                              started.countDown();
                              awaitRelease();
                              task.run();
                            })
                        .start())
            .start();
    started.await();
    worker.beginClose();
    release.countDown();
    worker.close();

    assertThat(payloads(JobState.COMPLETED)).containsExactly("running");
    assertThat(payloads(JobState.WAITING)).containsExactly("untouched");
  }

  @Test
  void closingHandsBackWhatOutlastsTheGrace() throws Exception {
    String id = queue.add("endless");
    Worker<String> worker = queue.worker(this::hold).shutdownGrace(Duration.ZERO).start();
    started.await();
    worker.close();

    JobDetails<String> job = queue.get(id).orElseThrow();
    assertThat(job.state()).isEqualTo(JobState.WAITING);
    assertThat(job.failures()).isZero();
  }

  @Test
  void aHandlerMayCloseItsWorker() throws Exception {
    CompletableFuture<Worker<String>> worker = new CompletableFuture<>();
    worker.complete(queue.worker(job -> worker.join().close()).start());
    queue.add("last");
    worker.join().awaitClosed();
    assertThat(payloads(JobState.COMPLETED)).containsExactly("last");
  }

  @Test
  void aParentReadsItsChildren() throws Exception {
    JobQueue<Integer> squares = rig.client.queue("{work}squares", Integer.class);
    List<String> ids =
        rig.client
            .flows()
            .add(
                JobFlow.of(queue, "sum")
                    .after(
                        JobFlow.of(squares, 3),
                        JobFlow.of(squares, 4).after(JobFlow.of(squares, 9)),
                        JobFlow.of(squares, -1).onFailure(JobFlow.OnFailure.IGNORE)));
    queue
        .worker(
            job ->
                job.complete(
                    job.children().stream()
                        .flatMap(child -> child.result(Integer.class).stream())
                        .reduce(0, Integer::sum)))
        .start();
    squares
        .worker(
            job -> {
              if (job.payload() < 0) {
                job.failForGood("negative");
              }
              job.complete(job.payload() * job.payload());
            })
        .start();

    assertThat(ids).hasSize(5);
    assertThat(queue.await(ids.get(0), AMPLE).result(Integer.class)).contains(25);
  }

  @Test
  void closingTheClientLeavesNoThread() throws Exception {
    queue.worker(job -> {}).concurrency(4).start();
    queue.events().listen(event -> {});
    assertThat(queue.await(queue.add("one"), AMPLE).status())
        .isEqualTo(JobOutcome.Status.COMPLETED);
    rig.client.close();
    Rig.until(
        () ->
            Thread.getAllStackTraces().keySet().stream()
                .map(Thread::getName)
                .noneMatch(name -> name.endsWith("-work") || name.startsWith("lettuce")));
  }

  private void hold(Job<String> unused) throws InterruptedException {
    started.countDown();
    release.await();
  }

  private void awaitRelease() {
    try {
      release.await();
    } catch (InterruptedException e) {
      throw new IllegalStateException(e);
    }
  }
}
