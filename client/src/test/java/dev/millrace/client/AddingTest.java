package dev.millrace.client;

import static dev.millrace.client.AddResult.Status.ACTIVE;
import static dev.millrace.client.AddResult.Status.ADDED;
import static dev.millrace.client.AddResult.Status.DEDUPLICATED;
import static dev.millrace.client.AddResult.Status.EXISTS;
import static dev.millrace.client.AddResult.Status.REPLACED;
import static dev.millrace.client.AddResult.Status.THROTTLED;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class AddingTest extends OnEachTransport {
  private static final Duration DAY = Duration.ofDays(1);

  @Test
  void resultsSayWhyNothingWasAdded() {
    assertThat(queue.tryAdd("x", OPTIONS.id("a").deduplicate("k")).added()).isTrue();
    assertThat(queue.tryAdd("x", OPTIONS.id("a")).added()).isFalse();
    List<NewJob<String>> jobs =
        Stream.of(
                OPTIONS.id("a"),
                OPTIONS.deduplicate("k"),
                OPTIONS.id("b").throttle("t", DAY),
                OPTIONS.throttle("t", DAY))
            .map(options -> new NewJob<>("x", options))
            .toList();
    assertThat(queue.tryAddJobs(jobs))
        .containsExactly(
            new AddResult("a", EXISTS),
            new AddResult("a", DEDUPLICATED),
            new AddResult("b", ADDED),
            new AddResult("b", THROTTLED));

    JobFlow flow = JobFlow.of(queue, "root", OPTIONS.id("r")).after(JobFlow.of(queue, "child"));
    assertThat(rig.client.flows().tryAdd(flow))
        .map(AddResult::status)
        .containsExactly(ADDED, ADDED);
    assertThat(rig.client.flows().tryAdd(flow))
        .map(AddResult::status)
        .containsExactly(EXISTS, EXISTS);
  }

  @Test
  void whoeverAwaitsAReplacedJobGetsTheNewOnesOutcome() {
    String id = queue.add("tomorrow", OPTIONS.delay(DAY));
    CompletableFuture<JobOutcome> outcome = queue.outcome(id);
    assertThat(queue.tryAdd("today", OPTIONS.replace(id))).isEqualTo(new AddResult(id, REPLACED));
    queue.worker(job -> job.complete(job.payload())).start();
    assertThat(outcome.join().result(String.class)).contains("today");
  }

  @Test
  void aRunningJobIsNotReplacedInSilence() {
    queue.add("old", OPTIONS.id("a"));
    rig.broker.call("JOB.TAKE", "work");
    JobOptions replacing = OPTIONS.replace("a");
    assertThat(queue.tryAdd("new", replacing)).isEqualTo(new AddResult("a", ACTIVE));
    assertThatThrownBy(() -> queue.add("new", replacing))
        .isInstanceOf(IllegalStateException.class)
        .hasMessage("the job a is running, so it was not replaced");
    assertThatThrownBy(() -> queue.addJobs(List.of(new NewJob<>("new", replacing))))
        .isInstanceOf(IllegalStateException.class);
    assertThat(payloads(JobState.ACTIVE)).containsExactly("old");
  }

  @Test
  void aReplacementFindsItsJobInAnyPartition() {
    JobQueue<String> sharded = rig.client.shardedQueue("orders", String.class, 5);
    List<String> ids =
        IntStream.range(0, 10)
            .mapToObj(i -> sharded.add("old", i < 5 ? OPTIONS : OPTIONS.id("j" + i).group("ann")))
            .toList();
    assertThat(
            sharded.tryAddJobs(
                ids.stream().map(id -> new NewJob<>("new", OPTIONS.replace(id))).toList()))
        .map(AddResult::status)
        .containsOnly(REPLACED);
    assertThat(sharded.add("newer", OPTIONS.replace("j5").group("ann"))).isEqualTo("j5");
    String elsewhere =
        Stream.iterate("g", group -> group + "g")
            .filter(group -> sharded.partitions.of(group) != sharded.partitions.of("ann"))
            .findFirst()
            .orElseThrow();
    assertThatThrownBy(() -> sharded.add("moved", OPTIONS.replace("j5").group(elsewhere)))
        .hasMessageContaining("cannot move to the partition");
    assertThat(sharded.counts()).containsEntry(JobState.WAITING, 10L);
  }
}
