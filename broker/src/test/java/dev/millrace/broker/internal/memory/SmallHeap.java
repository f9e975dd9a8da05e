package dev.millrace.broker.internal.memory;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.broker.BrokerException;
import dev.millrace.broker.Reply;
import dev.millrace.broker.TestBroker;
import dev.millrace.broker.internal.config.HeapShares;
import dev.millrace.broker.internal.engine.Engine;
import java.util.List;
import java.util.function.IntConsumer;

/** A broker on default settings that believes its heap to be small. */
final class SmallHeap implements AutoCloseable {
  static final long HEAP_BYTES = 8 << 20;
  static final long LIMIT_BYTES = HEAP_BYTES / 5 * 2;
  static final long CEILING_BYTES = HEAP_BYTES / 2;

  final TestBroker broker;

  record Held(String queue, String id, String token) {}

  SmallHeap() {
    this(new TestBroker());
  }

  SmallHeap(TestBroker broker) {
    this.broker = broker;
    shrinkHeap();
  }

  void shrinkHeap() {
    useHeap(new HeapShares(HEAP_BYTES));
  }

  private void useHeap(HeapShares shares) {
    Engine engine = broker.broker().unwrap(Engine.class);
    engine.run(
        () -> {
          engine.settings().setHeap(shares);
          engine.memory().configure();
        });
  }

  /** Repeats a write until it is refused, and returns how often it was not. */
  int fill(IntConsumer write) {
    int count = 0;
    while (admits(write, count)) {
      assertThat(++count).as("writes without a refusal").isLessThan(200_000);
    }
    return count;
  }

  boolean admits(String command, Object... arguments) {
    return admits(unused -> broker.call(command, arguments), 0);
  }

  /** Takes a job, or returns null if there is none or the take is refused. */
  Held take(String queue) {
    try {
      List<Reply> jobs = broker.call("JOB.TAKE", queue).asList();
      List<Reply> job = jobs.isEmpty() ? null : jobs.get(0).asList();
      return job == null ? null : new Held(queue, job.get(0).asString(), job.get(1).asString());
    } catch (BrokerException e) {
      assertThat(e).hasMessageStartingWith(MemoryErrors.MEMORY_FULL);
      return null;
    }
  }

  boolean completes(Held job, byte[] result) {
    return admits("JOB.DONE", job.queue, job.id, job.token, "RESULT", result);
  }

  /** Completes jobs until none can be taken, and counts them. */
  int drain(String queue) {
    int count = 0;
    for (Held job = take(queue); job != null; job = take(queue)) {
      broker.call("JOB.DONE", queue, job.id, job.token);
      count++;
    }
    return count;
  }

  long count(String queue, String state) {
    return broker.call("QUEUE.COUNTS", queue).asMap().get(state).asLong();
  }

  long usedBytes() {
    Engine engine = broker.broker().unwrap(Engine.class);
    return engine.call(engine.memory()::usedBytes);
  }

  @Override
  public void close() {
    assertThat(usedBytes()).isLessThan(CEILING_BYTES + LIMIT_BYTES / 8);
    useHeap(HeapShares.WHOLE);
    broker.close();
  }

  private static boolean admits(IntConsumer write, int number) {
    try {
      write.accept(number);
      return true;
    } catch (BrokerException e) {
      assertThat(e).hasMessageContaining(MemoryErrors.MEMORY_FULL);
      return false;
    }
  }
}
