package dev.millrace.client;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.client.transport.ForwardingTransport;
import dev.millrace.client.transport.InProcessTransport;
import dev.millrace.client.transport.Request;
import dev.millrace.client.transport.Response;
import dev.millrace.client.transport.Transport;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** A handler adds children, and runs again when they are done. */
class ResumingTest extends OnEachTransport {
  @Test
  void oneThreadWorksATreeThatGrowsAsItRuns() {
    JobQueue<Integer> sums = rig.client.shardedQueue("sums", Integer.class, 3);
    sums.worker(
            job -> {
              int n = job.payload();
              if (n < 2) {
                job.complete(n);
              } else if (job.step() == 0) {
                job.resumeAfter(JobFlow.of(sums, n - 1), JobFlow.of(sums, n - 2));
              } else {
                job.complete(
                    job.children().stream()
                        .mapToInt(child -> child.result(Integer.class).orElseThrow())
                        .sum());
              }
            })
        .start();

    String id = sums.add(6);
    assertThat(sums.outcome(id).join().result(Integer.class)).contains(8);
    assertThat(sums.get(id).orElseThrow().failures()).isZero();
    assertThat(sums.counts()).containsEntry(JobState.COMPLETED, 25L);
  }

  @Test
  void childrenThatAreRefusedFailOnlyTheirOwnParentInABatch() {
    queue.add("x", OPTIONS.id("taken").delay(Duration.ofDays(1)));
    List<String> ids = queue.addAll(List.of("taken", "free"));
    queue
        .batchWorker(
            10,
            jobs -> {
              for (Job<String> job : jobs) {
                if (!job.payload().equals("child") && job.step() == 0) {
                  job.resumeAfter(JobFlow.of(queue, "child", OPTIONS.id(job.payload())));
                }
              }
            })
        .start();

    assertThat(queue.outcome(ids.get(0)).join().error().orElseThrow()).contains("already in use");
    assertThat(queue.outcome(ids.get(1)).join().status()).isEqualTo(JobOutcome.Status.COMPLETED);
  }

  @Test
  void aFullQueueOfChildrenUsesNoAttempt() throws Exception {
    JobQueue<String> parts = rig.client.queue("{work}parts", String.class);
    parts.admin().configure(new QueueSettings().maxWaiting(0));
    String id = queue.add("x");
    queue.worker(job -> job.resumeAfter(JobFlow.of(parts, "part"))).start();
    Rig.untilCount(queue, JobState.DELAYED, 1);

    parts.admin().configure(new QueueSettings().noMaxWaiting());
    rig.clock.advance(Duration.ofSeconds(5));
    Rig.untilCount(queue, JobState.WAITING_CHILDREN, 1);
    assertThat(queue.get(id).orElseThrow().failures()).isZero();
    assertThat(parts.counts()).containsEntry(JobState.WAITING, 1L);
  }

  @Test
  void aParentReadsMoreChildrenThanOnePageHolds() {
    JobQueue<Integer> parts = rig.client.queue("{work}parts", Integer.class);
    List<Integer> numbers = IntStream.range(0, 1100).boxed().toList();
    parts.worker(job -> job.complete(job.payload())).start();
    List<Integer> read = new CopyOnWriteArrayList<>();
    queue
        .worker(
            job -> {
              if (job.step() == 0) {
                job.resumeAfter(numbers.stream().map(n -> JobFlow.of(parts, n)).toList());
              } else {
                List<JobOutcome> children = job.children();
                children.forEach(child -> read.add(child.result(Integer.class).orElseThrow()));
                job.complete(children.get(3).result(Integer.class).orElseThrow());
              }
            })
        .start();

    assertThat(queue.outcome(queue.add("x")).join().result(Integer.class)).contains(3);
    assertThat(read).isEqualTo(numbers);
  }

  @Test
  void childrenAreAddedOnceThoughTheirCommandIsSentTwice() {
    Transport twice =
        new ForwardingTransport(new InProcessTransport(rig.broker)) {
          @Override
          public CompletableFuture<Response> send(Request request) {
            // Only the command with the child names a group.
            return request.hasGroup()
                ? super.send(request).thenCompose(lost -> super.send(request))
                : super.send(request);
          }

          @Override
          protected void beforeBlockingCall(Request request) {}
        };
    try (JobClient client = JobClient.on(twice)) {
      JobQueue<String> own = client.queue("work", String.class);
      own.worker(
              job -> {
                if (job.payload().equals("parent") && job.step() == 0) {
                  job.resumeAfter(JobFlow.of(own, "child", OPTIONS.group("g")));
                }
              })
          .start();
      own.outcome(own.add("parent")).join();
    }
    assertThat(payloads(JobState.COMPLETED)).containsExactly("child", "parent");
  }

  @Test
  void aBoundedNumberOfParentsSendTheirChildrenBeforeAnyIsConfirmed() throws Exception {
    CompletableFuture<Void> answer = new CompletableFuture<>();
    List<Thread> unansweredSenders = new CopyOnWriteArrayList<>();
    Transport slow =
        new ForwardingTransport(new InProcessTransport(rig.broker)) {
          @Override
          public CompletableFuture<Response> send(Request request) {
            if (!request.hasGroup()) {
              return super.send(request);
            }
            if (!answer.isDone()) {
              unansweredSenders.add(Thread.currentThread());
            }
            return super.send(request).thenCombine(answer, (reply, nothing) -> reply);
          }

          @Override
          protected void beforeBlockingCall(Request request) {}
        };
    List<String> ids = queue.addAll(Collections.nCopies(50, "parent"));
    try (JobClient client = JobClient.on(slow)) {
      JobQueue<String> own = client.queue("work", String.class);
      own.batchWorker(
              50,
              jobs ->
                  jobs.stream()
                      .filter(job -> job.payload().equals("parent") && job.step() == 0)
                      .forEach(
                          job -> job.resumeAfter(JobFlow.of(own, "child", OPTIONS.group("g")))))
          .start();
      Rig.until(
          () ->
              unansweredSenders.size() >= 33
                  && unansweredSenders.get(0).getState() == Thread.State.WAITING);
      answer.complete(null);
      ids.forEach(id -> own.outcome(id).join());
    }
    assertThat(unansweredSenders).hasSize(33);
    assertThat(queue.counts()).containsEntry(JobState.COMPLETED, 100L);
  }

  @Test
  void withNoChildrenTheNextStepFollowsAtOnce() {
    queue
        .worker(
            job -> {
              if (job.step() < 2) {
                job.resumeAfter(List.of());
              }
              job.complete(job.step() + " " + job.attempt());
            })
        .start();

    assertThat(queue.outcome(queue.add("x")).join().result(String.class)).contains("2 1");
  }
}
