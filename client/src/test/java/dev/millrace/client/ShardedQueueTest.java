package dev.millrace.client;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.OptionalLong;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class ShardedQueueTest extends OnEachTransport {
  private static final Duration MINUTE = Duration.ofMinutes(1);

  @BeforeEach
  void shard() {
    queue = rig.client.shardedQueue("work", String.class, 5);
  }

  @Test
  void theBrokerKeepsThePartitions() {
    assertThat(rig.client.shardedQueue("work", String.class).keys())
        .hasSize(5)
        .isEqualTo(queue.keys());
    assertThat(rig.client.shardedQueue("work", String.class, 5).keys()).isEqualTo(queue.keys());
    assertThatThrownBy(() -> rig.client.shardedQueue("work", String.class, 6))
        .hasMessage("ERR the queue 'work' has 5 partitions, not 6");
    assertThatThrownBy(() -> rig.client.queue("work", String.class).add("astray"))
        .hasMessageStartingWith("SHARDED");

    rig.client.queue("plain", String.class).add("x");
    assertThatThrownBy(() -> rig.client.shardedQueue("plain", String.class, 2))
        .hasMessageContaining("is not sharded");
    assertThatThrownBy(() -> rig.client.shardedQueue("none", String.class))
        .hasMessageContaining("no sharded queue none");
    assertThat(rig.client.queueNames()).containsExactly("plain", "work");
  }

  @Test
  void jobsSpreadEvenlyAndAreListedAndFoundAsOne() {
    List<String> payloads = IntStream.range(0, 20).mapToObj(n -> "job " + n).toList();
    List<String> ids = queue.addAll(payloads);
    assertThat(queue.keys()).map(this::waitingIn).containsOnly(4L);
    assertThat(queue.counts()).containsEntry(JobState.WAITING, 20L);
    assertThat(ids).map(id -> queue.get(id).orElseThrow().payload()).isEqualTo(payloads);

    for (int size : new int[] {3, 4, 7}) {
      List<String> listed = new ArrayList<>();
      for (OptionalLong offset = OptionalLong.of(0); offset.isPresent(); ) {
        Page<JobDetails<String>> page = queue.list(JobState.WAITING, offset.getAsLong(), size);
        assertThat(page.items()).hasSize(Math.min(size, 20 - listed.size()));
        page.items().forEach(job -> listed.add(job.id()));
        offset = page.nextOffset();
      }
      assertThat(listed).containsExactlyInAnyOrderElementsOf(ids);
    }
  }

  @Test
  void aKeyAlwaysMeetsTheSamePartition() {
    JobQueue<String> other = rig.client.shardedQueue("work", String.class);
    for (int n = 0; n < 10; n++) {
      JobOptions named = OPTIONS.id("id " + n);
      JobOptions single = OPTIONS.deduplicate("key " + n);
      assertThat(queue.add("x", named)).isEqualTo(other.add("x", named));
      assertThat(queue.add("x", single)).isEqualTo(other.add("x", single.id("late " + n)));
      queue.add("x", OPTIONS.group("ann").id("grouped " + n));
      assertThat(other.cancel("grouped " + n)).isTrue();
    }
    assertThat(queue.counts()).containsEntry(JobState.WAITING, 20L);
    assertThat(queue.keys())
        .map(key -> rig.client.queue(key, String.class).counts().get(JobState.CANCELLED))
        .containsOnly(0L, 10L);
    assertThat(queue.get("unknown")).isEmpty();
    assertThat(queue.outcome("unknown").join().status()).isEqualTo(JobOutcome.Status.GONE);
  }

  @Test
  void pausingAndBulkChangesReachEveryPartition() throws Exception {
    queue.admin().pause();
    List<String> ids = queue.addAll(List.of("a", "b", "c", "d", "e"));
    queue.worker(job -> job.fail("no")).start();
    assertThat(queue.admin().isPaused()).isTrue();
    assertThat(queue.keys())
        .allMatch(key -> rig.client.queue(key, String.class).admin().isPaused());

    queue.admin().resume();
    Rig.untilCount(queue, JobState.FAILED, 5);
    assertThat(queue.outcome(ids.get(3)).join().queue()).isEqualTo("work");
    queue.admin().pause();
    assertThat(queue.admin().retryFailed()).isEqualTo(5);
    assertThat(queue.admin().drain()).isEqualTo(5);

    queue.admin().delete();
    assertThat(queue.await(queue.add("anew"), MINUTE).error()).contains("no");
  }

  @Test
  void aListenerResumesAfterAnyEvent() throws Exception {
    List<String> ids = queue.addAll(IntStream.range(0, 12).mapToObj(n -> "job " + n).toList());
    List<String> heard = new ArrayList<>();
    String position = "0";
    while (heard.size() < ids.size()) {
      BlockingQueue<JobEvent> events = new LinkedBlockingQueue<>();
      try (QueueEvents unused = queue.events().after(position).listen(events::add)) {
        for (int n = 0; n < 4; n++) {
          JobEvent event = events.take();
          heard.add(event.jobId());
          position = event.position();
        }
      }
    }
    assertThat(heard).containsExactlyInAnyOrderElementsOf(ids);
    assertThatThrownBy(() -> queue.events().after(7)).hasMessageContaining("5 event ids");
  }

  @Test
  void aListenerResumesAtThePositionOfAnother() throws Exception {
    BlockingQueue<JobEvent> heard = new LinkedBlockingQueue<>();
    QueueEvents first = queue.events().listen(heard::add);
    try (first) {
      queue.add("heard");
      heard.take();
      assertThatThrownBy(first::cursor).hasMessageContaining("has a position()");
    }
    String id = queue.add("missed");
    try (QueueEvents unused = queue.events().after(first.position()).listen(heard::add)) {
      assertThat(heard.take().jobId()).isEqualTo(id);
    }
  }

  @Test
  void aScheduleTicksOnceWhereverItsGroupTakesIt() {
    for (String group : List.of("ann", "bob", "cy", "di")) {
      queue.schedules().upsert("often", Schedule.every(MINUTE), group, OPTIONS.group(group));
    }
    IntStream.range(0, 9)
        .forEach(n -> queue.schedules().upsert("s" + n, Schedule.every(MINUTE), "x"));
    assertThat(queue.schedules().list(0, 100).items()).hasSize(10);
    rig.clock.advance(MINUTE);

    List<JobDetails<String>> jobs = queue.list(JobState.WAITING, 0, 100).items();
    assertThat(jobs).hasSize(10).map(JobDetails::id).doesNotHaveDuplicates();
    assertThat(jobs).allMatch(job -> queue.get(job.id()).orElseThrow().name().equals(job.name()));
    assertThat(queue.schedules().get("often").orElseThrow().ticks()).isOne();
    assertThat(queue.schedules().remove("often")).isTrue();
    assertThat(queue.schedules().get("often")).isEmpty();
  }

  @Test
  void aFlowStaysInOnePartition() {
    queue.worker(job -> job.complete(job.payload() + job.children().size())).start();
    JobFlow flow =
        JobFlow.of(queue, "root")
            .after(JobFlow.of(queue, "a"), JobFlow.of(queue, "b", OPTIONS.group("ann")));
    String root = rig.client.flows().add(flow).get(0);
    assertThat(queue.outcome(root).join().result(String.class)).contains("root2");

    List<JobFlow> scattered =
        IntStream.range(0, 9)
            .mapToObj(n -> JobFlow.of(queue, "x", OPTIONS.group("g" + n)))
            .toList();
    assertThatThrownBy(() -> rig.client.flows().add(flow.after(scattered)))
        .hasMessageContaining("one partition of work");
  }

  @Test
  void anExpiringKeyBecomesAJobInAPartition() throws Exception {
    rig.broker.call("EXPIRY.ROUTE", "SET", "r", "remind:*", "work");
    rig.broker.call("SET", "remind:1", "tea", "EX", 60);
    rig.clock.advance(MINUTE.plusMillis(1));
    BlockingQueue<String> handled = new LinkedBlockingQueue<>();
    queue.worker(job -> handled.add(job.name() + " " + job.payload())).start();
    assertThat(handled.take()).isEqualTo("remind:1 tea");
  }

  private long waitingIn(String key) {
    return rig.client.queue(key, String.class).counts().get(JobState.WAITING);
  }
}
