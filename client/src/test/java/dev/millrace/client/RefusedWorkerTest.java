package dev.millrace.client;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.client.transport.InProcessTransport;
import dev.millrace.client.transport.RefusingTransport;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What a worker does about each command that a broker may refuse. */
class RefusedWorkerTest {
  private static final String OOM = "OOM command not allowed when used memory > 'maxmemory'.";
  private static final String DISK = "MISCONF Errors writing to the AOF file: No space left";

  @AutoClose final Rig rig = new Rig(Rig.Way.IN_PROCESS);
  private final RefusingTransport broker =
      new RefusingTransport(new InProcessTransport(rig.broker));
  @AutoClose final JobClient client = JobClient.on(broker);
  private final JobQueue<String> queue = client.queue("work", String.class);
  private final BlockingQueue<Throwable> errors = new LinkedBlockingQueue<>();

  @ParameterizedTest
  @ValueSource(strings = {OOM, DISK})
  void aHandlersRefusedAddUsesNoAttempt(String error) throws Exception {
    String id = queue.add("x");
    broker.refuse(error, command -> command.startsWith("JOB.ADD"));
    JobQueue<String> next = client.queue("next", String.class);
    queue
        .worker(job -> next.addAsync("y", JobOptions.defaults()).join())
        .onError(errors::add)
        .start();
    Rig.untilCount(queue, JobState.DELAYED, 1);
    assertThat(errors.take()).hasMessage(error);

    broker.refuseNothing();
    rig.clock.advance(Duration.ofSeconds(5));
    assertThat(queue.outcome(id).join().status()).isEqualTo(JobOutcome.Status.COMPLETED);
    assertThat(queue.get(id).orElseThrow().failures()).isZero();
  }

  @Test
  void aFullRedisAndACommandThatIsTooLargeDoUseAttempts() {
    List<String> ids = queue.addAll(List.of(OOM, OOM + " script: f1, on @user_script:1.", "add"));
    broker.refuse(
        "OOM the Java heap has room for 8 MB of one step's writes",
        command -> command.startsWith("JOB.ADD"));
    queue
        .worker(
            job -> {
              if (job.payload().equals("add")) {
                queue.add("huge");
              }
              throw new IllegalStateException(job.payload());
            })
        .start();
    assertThat(ids)
        .map(id -> queue.outcome(id).join().error().orElseThrow())
        .allMatch(error -> error.contains("OOM"));
  }

  @Test
  void onlyAHandlerAsksForTheReserveThroughWhicheverClient() throws Exception {
    broker.refuse(OOM, command -> command.contains("ADD"));
    assertThatThrownBy(() -> queue.add("from outside")).hasMessage(OOM);
    assertThat(broker.refused).singleElement().asString().doesNotContain("FOLLOWUP");

    JobQueue<String> first = rig.client.queue("first", String.class);
    first.add("x");
    first.worker(job -> queue.add("from a handler")).start();
    Rig.untilCount(first, JobState.DELAYED, 1);
    assertThat(broker.refused).last().asString().endsWith("FOLLOWUP");
  }

  @Test
  void aGroupedAddAsksAtOnceSoThatItKeepsItsPlace() throws Exception {
    queue.add("x");
    broker.refuse(OOM, command -> command.contains("ADD") && !command.endsWith("FOLLOWUP"));
    JobQueue<String> next = client.queue("next", String.class);
    queue.worker(job -> next.add("y", JobOptions.defaults().group("ann"))).start();
    Rig.untilCount(next, JobState.WAITING, 1);
    assertThat(broker.refused).isEmpty();
  }

  @ParameterizedTest
  @ValueSource(strings = {OOM, DISK})
  void aRefusedResultStaysHeldAndHoldsUpNoOther(String error) throws Exception {
    List<String> ids = queue.addAll(List.of("small", "large", "small"));
    broker.refuse(error, command -> command.matches("JOB.ACK.*large.*"));
    AtomicInteger runs = new AtomicInteger();
    BatchHandler<String> handler =
        jobs -> {
          runs.addAndGet(jobs.size());
          jobs.forEach(job -> job.complete(job.payload()));
        };
    queue.batchWorker(3, handler).lease(Duration.ofSeconds(10)).onError(errors::add).start();
    Rig.untilCount(queue, JobState.COMPLETED, 2);
    assertThat(errors.take()).hasMessage(error);
    for (int i = 0; i < 2; i++) {
      rig.clock.advance(Duration.ofSeconds(6));
      long renewed = rig.clock.wallMillis() + 10_000;
      Rig.until(() -> leaseEndOf(ids.get(1)) == renewed);
    }
    Rig.until(() -> broker.refused.size() > 3);
    assertThat(errors).isEmpty();

    broker.refuseNothing();
    assertThat(queue.outcome(ids.get(1)).join().result(String.class)).contains("large");
    assertThat(runs).hasValue(3);
  }

  @Test
  void refusedResultsStopTheTakingAndGoBackAtTheClose() throws Exception {
    List<String> ids = queue.addAll(Collections.nCopies(50, "x"));
    broker.refuse(OOM, command -> command.matches("JOB.ACK.*DONE.*"));
    Worker<String> worker =
        queue.worker(job -> job.complete("result")).concurrency(2).maxPrefetch(0).start();
    Rig.until(() -> broker.refused.size() > 8);
    assertThat(queue.counts()).containsEntry(JobState.ACTIVE, 2L);

    worker.close();
    assertThat(queue.counts()).containsEntry(JobState.WAITING, 50L);
    assertThat(queue.get(ids.get(0)).orElseThrow().failures()).isZero();
  }

  @Test
  void refusedTakesGetSmallerAndRefusedReportsFailNoJob() throws Exception {
    queue.addAll(Collections.nCopies(20, "x"));
    broker.refuse(OOM, command -> command.startsWith("JOB.TAKE"));
    queue
        .worker(job -> assertThat(job.progress(1) || job.log("line")).isFalse())
        .concurrency(16)
        .onError(errors::add)
        .start();
    assertThat(errors.take()).hasMessage(OOM);

    broker.refuse(OOM, command -> command.matches("JOB.(PROGRESS|LOG|TAKE.*COUNT (?![12] )).*"));
    Rig.untilCount(queue, JobState.COMPLETED, 20);
  }

  @Test
  void aVerdictThatMeetsAnInternalFailureIsGivenUpAlone() throws Exception {
    queue.addAll(List.of("good", "bad", "good", "good"));
    broker.refuse(
        "ERR internal failure in 'job.ack'", command -> command.matches("JOB.ACK.* bad.*"));
    queue
        .batchWorker(3, jobs -> jobs.forEach(job -> job.complete(job.payload())))
        .onError(errors::add)
        .start();
    assertThat(errors.take()).hasMessageStartingWith("ERR internal failure");
    Rig.untilCount(queue, JobState.COMPLETED, 3);
    client.close();
    assertThat(broker.refused).as("the batch, and the verdict alone").hasSize(2);
  }

  private long leaseEndOf(String id) {
    return rig.broker.call("JOB.GET", "work", id).asMap().get("lease-until").asLong();
  }
}
