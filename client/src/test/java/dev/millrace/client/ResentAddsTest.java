package dev.millrace.client;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.broker.Broker;
import dev.millrace.broker.time.ManualClock;
import dev.millrace.client.transport.InProcessTransport;
import dev.millrace.client.transport.Request;
import dev.millrace.client.transport.Response;
import dev.millrace.client.transport.Transport;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** The client's adds on a way that loses each first reply, to a queue that keeps no tombstones. */
class ResentAddsTest {
  private static final JobOptions OPTIONS = JobOptions.defaults();

  @AutoClose
  final Broker broker =
      Broker.builder().clock(new ManualClock(Instant.parse("2030-01-01T00:00:00Z"))).build();

  private final Resending transport = new Resending();
  @AutoClose final JobClient client = JobClient.on(transport);
  private final JobQueue<String> queue = client.queue("q", String.class);

  /** Sends each request twice, and has every job worked and forgotten in between. */
  private final class Resending implements Transport {
    final Transport direct = new InProcessTransport(broker);
    final ConcurrentLinkedQueue<String> worked = new ConcurrentLinkedQueue<>();

    /** While it is incomplete, new requests are held up. */
    volatile CompletableFuture<?> gate = CompletableFuture.completedFuture(true);

    @Override
    public CompletableFuture<Response> send(Request request) {
      return gate.thenApply(
          open -> {
            direct.call(request);
            work();
            return direct.call(request);
          });
    }

    void work() {
      var taken = broker.call("JOB.TAKE", "q").asList();
      for (; !taken.isEmpty(); taken = broker.call("JOB.TAKE", "q").asList()) {
        var job = taken.get(0).asList();
        worked.add(job.get(3).asString());
        broker.call("JOB.DONE", "q", job.get(0).asString(), job.get(1).asString());
      }
    }

    @Override
    public Line openLine() {
      return direct.openLine();
    }

    @Override
    public boolean resends() {
      return true;
    }

    @Override
    public void close() {}
  }

  @BeforeEach
  void forgetEverything() {
    broker.call("QUEUE.CONFIG", "q", "keep-completed", 0, "resend-ids", 0, "keep-events", 0);
  }

  @Test
  void everyKindOfAddRunsOnceAndIsReportedAsAdded() {
    List<JobOptions> kinds =
        List.of(
            OPTIONS,
            OPTIONS.id("own"),
            OPTIONS.replace("other"),
            OPTIONS.deduplicate("k"),
            OPTIONS.debounce("d", Duration.ZERO));
    List<AddResult> results = new ArrayList<>();
    kinds.forEach(options -> results.add(queue.tryAdd("x", options)));
    results.addAll(queue.tryAddJobs(kinds.stream().map(kind -> new NewJob<>("x", kind)).toList()));
    results.addAll(client.flows().tryAdd(JobFlow.of(queue, "x").after(JobFlow.of(queue, "x"))));
    transport.work();

    assertThat(results).hasSize(12).map(AddResult::status).containsOnly(AddResult.Status.ADDED);
    assertThat(transport.worked).hasSize(12);
  }

  @Test
  void anAddThatManyOvertakeIsStillAddedAndLeavesASmallMark() {
    queue.addAll(Collections.nCopies(10, "early"));
    long bytes = broker.call("MEMORY", "USAGE", "q").asLong();
    CompletableFuture<Boolean> held = new CompletableFuture<>();
    transport.gate = held;
    CompletableFuture<String> slow = queue.addAsync("slow", OPTIONS);
    transport.gate = CompletableFuture.completedFuture(true);
    List<String> ids =
        IntStream.range(0, 2000).parallel().mapToObj(i -> queue.add("fast")).toList();
    held.complete(true);
    transport.work();

    assertThat(ids).doesNotHaveDuplicates().doesNotContain(slow.join());
    assertThat(transport.worked).hasSize(2011).containsOnlyOnce("slow");
    assertThat(broker.call("MEMORY", "USAGE", "q").asLong()).isLessThan(bytes + 2000);
  }
}
