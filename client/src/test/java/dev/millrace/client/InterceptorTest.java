package dev.millrace.client;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.ObjectMapper;
import dev.millrace.broker.Broker;
import dev.millrace.client.transport.InProcessTransport;
import dev.millrace.client.transport.MillraceException;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** What travels with a job besides its payload, and what wraps its add and its handler. */
class InterceptorTest {
  private static final Duration PATIENCE = Duration.ofMinutes(1);

  @AutoClose private final JobClient client;
  @AutoClose private final Broker broker = Broker.inMemory();
  private final JobQueue<String> queue;
  private final List<String> seen = new CopyOnWriteArrayList<>();

  InterceptorTest() {
    client = JobClient.on(new InProcessTransport(broker));
    queue = client.queue("q", String.class);
  }

  @Test
  void aHandlerSeesItsGroupItsHeadersAndItsLastAttempt() throws Exception {
    queue
        .worker(
            job -> {
              seen.add(job.queueName() + job.group() + job.headers() + job.isLastAttempt());
              job.fail("no");
            })
        .start();
    queue.await(
        queue.add("x", JobOptions.defaults().group("g").header("k", "v").attempts(2)), PATIENCE);
    queue.await(queue.add("x"), PATIENCE);
    assertThat(seen)
        .containsExactly(
            "qOptional[g]{k=v}false", "qOptional[g]{k=v}true", "qOptional.empty{}true");
  }

  @Test
  void theHistoryHasEachCauseOfADeepFailure() throws Exception {
    queue.worker(job -> failAtDepth(job.attempt() == 1 ? 2000 : -1)).start();
    String id = queue.add("x", JobOptions.defaults().attempts(2));
    queue.await(id, PATIENCE);
    List<JobAttempt> history = queue.history(id);
    assertThat(history)
        .extracting(JobAttempt::outcome)
        .containsExactly(JobAttempt.Outcome.FAILED, JobAttempt.Outcome.COMPLETED);
    assertThat(history.get(0).error()).hasValue("java.lang.IllegalStateException: outer");
    assertThat(history.get(0).trace().orElseThrow())
        .contains(
            "\tat dev.millrace.client.InterceptorTest.failAtDepth",
            "Caused by: java.io.IOException: root");
    assertThat(history.get(0).holder()).isPresent();
  }

  @Test
  void everyKindOfAddGetsAnInterceptorsHeadersUnlessItHasItsOwn() {
    client.intercept(recording("only"));
    JobOptions none = JobOptions.defaults();
    queue.add("x");
    queue.addAsync("x", none).join();
    queue.tryAdd("x", none);
    queue.tryAddAsync("x", none).join();
    queue.addAll(List.of("x", "y"));
    queue.tryAddJobs(List.of(new NewJob<>("x", none)));
    client.flows().add(JobFlow.of(queue, "parent").after(JobFlow.of(queue, "child")));
    assertThat(queue.list(JobState.WAITING, 0, 100).items())
        .hasSize(8)
        .allMatch(job -> job.headers().equals(Map.of("by", "only")));
    String own = queue.add("x", none.header("by", "caller"));
    assertThat(queue.get(own).orElseThrow().headers()).isEqualTo(Map.of("by", "caller"));
    assertThat(seen).filteredOn("only added"::equals).hasSize(8);
  }

  @Test
  void interceptorsNestAndHearOfFailures() throws Exception {
    client.intercept(recording("outer")).intercept(recording("inner"));
    assertThatThrownBy(() -> queue.add("x", JobOptions.defaults().attempts(0)))
        .isInstanceOf(MillraceException.class);
    assertThat(seen).containsExactly("inner refused", "outer refused");
    String id = queue.add("x");
    seen.clear();
    queue.worker(job -> seen.add("handler")).start();
    queue.await(id, PATIENCE);
    assertThat(seen)
        .containsExactly("outer begins", "inner begins", "handler", "inner ends", "outer ends");
  }

  @Test
  void optionsAreReadAndStored() throws IOException {
    JobOptions options =
        JobOptions.defaults()
            .replace("a")
            .name("HEADER")
            .priority(-3)
            .at(Instant.ofEpochMilli(5))
            .attempts(4)
            .exponentialBackoff(Duration.ofSeconds(1))
            .noTimeout()
            .group("g")
            .throttle("k", Duration.ofMinutes(1))
            .header("h", "");
    ObjectMapper mapper = new ObjectMapper();
    JobOptions read = mapper.readValue(mapper.writeValueAsString(options), JobOptions.class);
    assertThat(read).isEqualTo(options).hasSameHashCodeAs(options).isNotEqualTo(options.lifo());
    assertThat(
            List.of(
                read.id(),
                read.name(),
                read.priority(),
                read.attempts(),
                read.group(),
                read.deduplicationKey()))
        .map(value -> value.orElseThrow().toString())
        .containsExactly("a", "HEADER", "-3", "4", "g", "k");
    assertThat(read.at()).hasValue(Instant.ofEpochMilli(5));
    assertThat(read.exponentialBackoff()).hasValue(Duration.ofSeconds(1));
    assertThat(read.throttle()).hasValue(Duration.ofMinutes(1));
    assertThat(List.of(read.delay(), read.fixedBackoff(), read.timeout(), read.debounce()))
        .allMatch(value -> value.isEmpty());
    assertThatThrownBy(() -> JobOptions.fromWords(List.of("GROUP")))
        .hasMessageContaining("lacks a value");
    assertThatThrownBy(() -> JobOptions.fromWords(List.of("SOON")))
        .hasMessageContaining("'SOON' is no option");
  }

  private static void failAtDepth(int depth) {
    if (depth == 0) {
      throw new IllegalStateException("outer", new IOException("root"));
    } else if (depth > 0) {
      failAtDepth(depth - 1);
    }
  }

  private JobInterceptor recording(String name) {
    return new JobInterceptor() {
      @Override
      public void beforeAdd(PendingAdd add) {
        add.header("by", name);
        add.whenDone(failure -> seen.add(name + (failure == null ? " added" : " refused")));
      }

      @Override
      public void aroundHandler(List<? extends Job<?>> jobs, Invocation handler) throws Exception {
        seen.add(name + " begins");
        handler.proceed();
        seen.add(name + " ends");
      }
    };
  }
}
