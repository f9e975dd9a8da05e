package dev.millrace.client;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.ObjectMapper;
import dev.millrace.client.internal.payload.Codec;
import dev.millrace.client.internal.payload.DefaultMapper;
import dev.millrace.client.internal.worker.DetachedJob;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Makes a {@link Job} for a unit test of a handler, and tells what the handler did with it. It
 * needs no broker and starts no thread.
 *
 * <pre>{@code
 * TestJob<Mail> test = TestJob.of(new Mail("ann")).attempt(3, 3);
 * handler.handle(test.job());
 * assertEquals(TestJob.Verdict.FAILED_FOR_GOOD, test.verdict());
 * }</pre>
 *
 * <p>Describe the job before the first call of {@link #job}.
 */
public final class TestJob<T> {
  /** What the handler has decided. */
  public enum Verdict {
    /** Nothing, so a worker would complete the job if the handler returned. */
    NONE,
    COMPLETED,
    FAILED,
    FAILED_FOR_GOOD,
    SNOOZED,
    /** It called {@link Job#resumeAfter}. */
    WAITING_FOR_CHILDREN
  }

  private final T payload;
  private final ObjectMapper mapper;
  private final DetachedJob detached = new DetachedJob();
  private @Nullable Job<T> job;

  private TestJob(T payload, ObjectMapper mapper) {
    this.payload = requireNonNull(payload, "a payload cannot be null");
    this.mapper = mapper;
  }

  /** The only attempt of the job {@code @1} in the queue {@code test}. */
  public static <T> TestJob<T> of(T payload) {
    return of(payload, DefaultMapper.create());
  }

  /** As {@link #of(Object)}, with your own mapper for results and progress. */
  public static <T> TestJob<T> of(T payload, ObjectMapper mapper) {
    return new TestJob<>(payload, mapper);
  }

  public TestJob<T> queue(String name) {
    unbuilt().queue = name;
    return this;
  }

  public TestJob<T> id(String id) {
    unbuilt().id = id;
    return this;
  }

  public TestJob<T> name(String name) {
    unbuilt().name = name;
    return this;
  }

  public TestJob<T> group(String key) {
    unbuilt().group = key;
    return this;
  }

  public TestJob<T> header(String name, String value) {
    unbuilt().headers.put(name, value);
    return this;
  }

  /** Makes it the attempt with this number, counted from 1, of so many that are allowed. */
  public TestJob<T> attempt(int number, int allowed) {
    if (number < 1 || number > allowed) {
      throw new IllegalArgumentException("there is no attempt " + number + " of " + allowed);
    }
    unbuilt().attempt = number;
    detached.attempts = allowed;
    return this;
  }

  /** Sets {@link Job#step}. */
  public TestJob<T> step(int step) {
    if (step < 0) {
      throw new IllegalArgumentException("there is no step " + step);
    }
    unbuilt().step = step;
    return this;
  }

  /** Adds one to {@link Job#children}. */
  public TestJob<T> completedChild(String queue, String id, Object result) {
    unbuilt().addChild(queue, id, "completed", Codec.write(mapper, result));
    return this;
  }

  /** Adds one to {@link Job#children}. */
  public TestJob<T> failedChild(String queue, String id, String reason) {
    unbuilt().addChild(queue, id, "failed", reason.getBytes(UTF_8));
    return this;
  }

  /** The job to give the handler. Each call returns the same one. */
  @SuppressWarnings("unchecked") // The queue's type is never used, since the payload is not read.
  public synchronized Job<T> job() {
    if (job == null) {
      JobQueue<?> queue = JobClient.on(detached, mapper).queue(detached.queue, Object.class);
      job = new Job<>((JobQueue<T>) queue, detached.deliver(), payload);
    }
    return job;
  }

  /** Makes {@link Job#isLost} true, as a cancellation does. It interrupts no thread. */
  public void lose() {
    job();
    detached.lose();
  }

  public Verdict verdict() {
    return switch (detached.verdict()) {
      case "DONE" -> Verdict.COMPLETED;
      case "FAIL" -> Verdict.FAILED;
      case "FATAL" -> Verdict.FAILED_FOR_GOOD;
      case "SNOOZE" -> Verdict.SNOOZED;
      case "SPAWN" -> Verdict.WAITING_FOR_CHILDREN;
      default -> Verdict.NONE;
    };
  }

  /** What the handler gave to {@link Job#complete}, after a round trip through JSON. */
  public <R> Optional<R> result(Class<R> type) {
    return detailOf(Verdict.COMPLETED).map(Codec.<R>of(mapper, type)::read);
  }

  /** What the handler gave to {@link Job#fail} or {@link Job#failForGood}. */
  public Optional<String> error() {
    return detailOf(Verdict.FAILED).or(() -> detailOf(Verdict.FAILED_FOR_GOOD)).map(TestJob::text);
  }

  /** What the handler gave to {@link Job#snooze}. */
  public Optional<Duration> snoozedFor() {
    return detailOf(Verdict.SNOOZED).map(millis -> Duration.ofMillis(Long.parseLong(text(millis))));
  }

  /** What the handler gave to {@link Job#log}, oldest first. */
  public List<String> logs() {
    return detached.logLines().stream().map(TestJob::text).toList();
  }

  /** What the handler gave to {@link Job#progress}, oldest first. */
  public <P> List<P> progress(Class<P> type) {
    return detached.progress().stream().map(Codec.<P>of(mapper, type)::read).toList();
  }

  private Optional<byte[]> detailOf(Verdict wanted) {
    return verdict() == wanted ? Optional.of(detached.verdictDetail()) : Optional.empty();
  }

  private synchronized DetachedJob unbuilt() {
    if (job != null) {
      throw new IllegalStateException("describe the job before the first call of job()");
    }
    return detached;
  }

  private static String text(byte[] bytes) {
    return new String(bytes, UTF_8);
  }
}
