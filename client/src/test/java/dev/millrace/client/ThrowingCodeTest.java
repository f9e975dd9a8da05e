package dev.millrace.client;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.databind.DeserializationContext;
import com.fasterxml.jackson.databind.JsonDeserializer;
import com.fasterxml.jackson.databind.annotation.JsonDeserialize;
import java.io.IOException;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.UndeclaredThrowableException;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Named;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Whatever users' code throws, the client's threads go on. */
class ThrowingCodeTest {
  @AutoClose final Rig rig = new Rig(Rig.Way.IN_PROCESS);
  private final JobQueue<String> queue = rig.client.queue("work", String.class);

  static Stream<Named<Throwable>> throwables() {
    Exception first = new Exception("first");
    first.initCause(new Exception("second", first));
    return Stream.of(
            new AssertionError("no"),
            new StackOverflowError(),
            new InterruptedException(),
            new Throwable(),
            new Unprintable(),
            first)
        .map(thrown -> Named.of(thrown.getClass().getSimpleName(), thrown));
  }

  @ParameterizedTest
  @MethodSource("throwables")
  void aListenerGetsTheNextEvent(Throwable thrown) throws Exception {
    BlockingQueue<String> heard = new LinkedBlockingQueue<>();
    queue
        .events()
        .listen(
            event -> {
              heard.add(event.jobId());
              Thread.currentThread().interrupt();
              sneak(thrown);
            });
    for (int i = 0; i < 3; i++) {
      assertThat(queue.add("x")).isEqualTo(heard.take());
    }
  }

  @ParameterizedTest
  @MethodSource("throwables")
  void aHandlerFailsOnlyItsOwnJobs(Throwable thrown) {
    List<String> ids = queue.addAll(List.of("decided", "undecided", "next"));
    BatchHandler<String> handler =
        jobs -> {
          jobs.get(0).complete("kept");
          sneak(thrown);
        };
    queue.batchWorker(2, handler).start();
    assertThat(queue.outcome(ids.get(0)).join().result(String.class)).contains("kept");
    assertThat(queue.outcome(ids.get(1)).join().error().orElseThrow())
        .startsWith(thrown.getClass().getName());
    assertThat(queue.outcome(ids.get(2)).join().result(String.class)).contains("kept");
  }

  @ParameterizedTest
  @MethodSource("throwables")
  void anExecutorAndAnErrorListenerCostNoAttempt(Throwable thrown) throws Exception {
    AtomicInteger calls = new AtomicInteger();
    BlockingQueue<Throwable> errors = new LinkedBlockingQueue<>();
    queue
        .worker(job -> {})
        .executor(
            task -> {
              if (calls.getAndIncrement() % 2 == 0) {
                sneak(thrown);
              }
              task.run();
            })
        .onError(
            error -> {
              errors.add(error);
              sneak(thrown);
            })
        .start();
    for (int i = 0; i < 2; i++) {
      assertThat(queue.outcome(queue.add("x")).join().status())
          .isEqualTo(JobOutcome.Status.COMPLETED);
      assertThat(errors.take() == thrown).isTrue();
    }
  }

  @Test
  void anExecutorThatDropsATaskKeepsNoJob() {
    AtomicInteger calls = new AtomicInteger();
    queue
        .worker(job -> {})
        .executor(
            task -> {
              if (calls.getAndIncrement() > 0) {
                task.run();
              }
            })
        .start();
    assertThat(queue.outcome(queue.add("x")).join().status())
        .isEqualTo(JobOutcome.Status.COMPLETED);
  }

  @Test
  void anExecutorThatWaitsForAFreeThreadOutlastsAnInterruptedHandler() {
    Semaphore free = new Semaphore(1);
    queue
        .worker(job -> sneak(new InterruptedException()))
        .executor(
            task -> {
              try {
                free.acquire();
              } catch (InterruptedException e) {
                throw new IllegalStateException(e);
              }
              var unused = CompletableFuture.runAsync(task).thenRun(free::release);
            })
        .start();
    for (int i = 0; i < 2; i++) {
      assertThat(queue.outcome(queue.add("x")).join().error())
          .contains("java.lang.InterruptedException");
    }
  }

  @Test
  void anErrorWhileAPayloadIsReadFailsOnlyItsOwnJob() {
    List<String> ids = queue.addAll(List.of("1", "-1", "2"));
    rig.client.queue("work", Picky.class).batchWorker(3, jobs -> {}).start();
    assertThat(ids.stream().map(id -> queue.outcome(id).join().error().orElse("")))
        .satisfiesExactly(
            error -> assertThat(error).isEmpty(),
            error -> assertThat(error).contains("NoClassDefFoundError"),
            error -> assertThat(error).isEmpty());
  }

  static Stream<Throwable> wrappers() {
    Throwable fatal = new UnrecoverableException("no such user");
    return Stream.of(
        new CompletionException(fatal),
        new ExecutionException(fatal),
        new UndeclaredThrowableException(new InvocationTargetException(fatal)),
        new IllegalStateException("in a transaction", fatal));
  }

  @ParameterizedTest
  @MethodSource("wrappers")
  void aWrappedUnrecoverableExceptionFailsForGood(Throwable wrapper) {
    queue.worker(job -> sneak(wrapper)).start();
    String id = queue.add("x", JobOptions.defaults().attempts(5));
    assertThat(queue.outcome(id).join().error()).contains("no such user");
    assertThat(queue.get(id).orElseThrow().failures()).isEqualTo(1);
  }

  /** As Kotlin and Lombok do. */
  @SuppressWarnings("unchecked")
  private static <E extends Throwable> void sneak(Throwable thrown) throws E {
    throw (E) thrown;
  }

  private static final class Unprintable extends RuntimeException {
    private static final long serialVersionUID = 1L;

    @Override
    public String getMessage() {
      throw new IllegalStateException("not even a message");
    }
  }

  @JsonDeserialize(using = PickyReader.class)
  record Picky(int number) {}

  static final class PickyReader extends JsonDeserializer<Picky> {
    @Override
    public Picky deserialize(JsonParser json, DeserializationContext context) throws IOException {
      if (json.getIntValue() < 0) {
        throw new NoClassDefFoundError("Negative");
      }
      return new Picky(json.getIntValue());
    }
  }
}
