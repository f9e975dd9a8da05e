package dev.millrace.client;

import dev.millrace.client.internal.support.Batches;
import dev.millrace.client.internal.support.Failures;
import dev.millrace.client.internal.support.OutageReporter;
import dev.millrace.client.internal.support.Threads;
import dev.millrace.client.transport.MillraceException;
import dev.millrace.client.transport.Request;
import dev.millrace.client.transport.Response;
import dev.millrace.client.transport.Transport;
import java.time.Duration;
import java.util.EnumSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Consumer;
import java.util.function.LongConsumer;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/**
 * Gives a listener a queue's events, one at a time, and those of each partition in order. It has a
 * thread for each partition, and goes on where it left off after a lost connection or a restart of
 * the broker.
 */
public final class QueueEvents implements AutoCloseable {
  private static final Duration CLOSE_TIMEOUT = Duration.ofSeconds(30);

  /** The position of a listener that wants new events, and has yet to learn where they begin. */
  private static final String NEW_EVENTS = "$";

  private final BackgroundTask task =
      new BackgroundTask(false, () -> {}, this::close, this::ownsCurrentThread);

  private final JobClient client;
  private final String queue;
  private final PartitionKeys keys;
  private final String after;
  private final String types;
  private final boolean daemon;
  private final Consumer<JobEvent> listener;
  private final LongConsumer onMissed;
  private final Runnable onQuiet;
  private final CountDownLatch stopped = new CountDownLatch(1);

  /** Held while the listener is called. It is fair, so that a busy partition starves no other. */
  private final ReentrantLock turn = new ReentrantLock(true);

  // Guarded by this.
  private List<Reader> readers = List.of();
  private @Nullable Thread starter;

  /** Null until the readers start. */
  private volatile @Nullable EventPosition position;

  private QueueEvents(Builder builder, Consumer<JobEvent> listener) {
    this.listener = listener;
    client = builder.client;
    queue = builder.queue;
    keys = builder.keys;
    after = builder.after;
    types = builder.types.stream().map(JobEvent.Type::toString).collect(Collectors.joining(","));
    daemon = builder.daemon;
    onMissed = builder.onMissed;
    onQuiet = builder.onQuiet;
  }

  /** How far events have been handled. Store it to resume with {@link Builder#after(String)}. */
  public String position() {
    return Objects.toString(position, after);
  }

  /**
   * The {@link #position} in a plain queue, which is one event's id.
   *
   * @throws IllegalStateException if the listener has yet to reach the broker
   */
  public synchronized long cursor() {
    if (readers.size() > 1) {
      throw new IllegalStateException("a sharded queue has a position() in place of a cursor");
    }
    return reached().in(0);
  }

  /**
   * Stops, and waits for a call of the listener that is under way. Called from one of the client's
   * handlers or listeners, it does not wait.
   */
  @Override
  public void close() {
    List<Reader> stopping;
    synchronized (this) {
      stopped.countDown();
      stopping = readers;
      if (starter != null) {
        starter.interrupt();
      }
    }
    stopping.forEach(reader -> reader.line.close());
    if (!ownsCurrentThread() && client.mayWait()) {
      Threads.join(stopping.stream().map(reader -> reader.thread).toList(), CLOSE_TIMEOUT);
    }
    client.unregister(task);
  }

  private boolean ownsCurrentThread() {
    return turn.isHeldByCurrentThread();
  }

  static CompletableFuture<Long> lastEventId(JobClient client, String key) {
    return client.transport.send(askForLastId(key)).thenApply(reply -> reply.item(0).number());
  }

  private static Request askForLastId(String key) {
    return new Request("QUEUE.EVENTS").add(key).add("$");
  }

  private void start() {
    if (keys.areKnown() && (!after.equals(NEW_EVENTS) || client.transport.isConnected())) {
      startReaders(locate(keys.get(), UnaryOperator.identity()).get());
      return;
    }
    // The position is asked for before this client can add a job, so no event of those is missed.
    AtomicReference<@Nullable Supplier<EventPosition>> first = new AtomicReference<>();
    keys.whenKnown(known -> first.set(locate(known, Request::withoutTimeout)));
    Runnable attempt =
        () -> {
          List<String> known = keys.get();
          Supplier<EventPosition> asked = first.getAndSet(null);
          startReaders((asked != null ? asked : locate(known, Request::withoutTimeout)).get());
        };
    OutageReporter outage = new OutageReporter("begin to read the events of", queue, failure -> {});
    synchronized (this) {
      starter = Threads.create("events", queue, () -> Threads.retry(stopped, outage, attempt));
      starter.setDaemon(daemon);
      starter.start();
    }
  }

  /** Asks where to begin. The result waits for the answer. */
  private Supplier<EventPosition> locate(List<String> known, UnaryOperator<Request> manner) {
    if (!after.equals(NEW_EVENTS)) {
      return () -> EventPosition.parse(after, known.size());
    }
    List<CompletableFuture<Response>> replies =
        known.stream()
            .map(QueueEvents::askForLastId)
            .map(manner)
            .map(client.transport::send)
            .toList();
    return () ->
        new EventPosition(
            replies.stream()
                .mapToLong(reply -> MillraceException.await(reply).item(0).number())
                .toArray());
  }

  private synchronized void startReaders(EventPosition start) {
    if (isOpen()) {
      List<String> known = keys.get();
      position = start;
      readers =
          IntStream.range(0, known.size()).mapToObj(i -> new Reader(i, known.get(i))).toList();
      readers.forEach(reader -> reader.thread.start());
    }
  }

  private EventPosition reached() {
    EventPosition reached = position;
    if (reached == null) {
      throw new IllegalStateException("the listener has yet to reach the broker");
    }
    return reached;
  }

  private void deliver(int partition, Response reply) {
    long missed = reply.item(1).number();
    List<Response> entries = reply.item(2).items();
    if (missed > 0 && isOpen()) {
      guard(() -> onMissed.accept(missed));
    }
    for (Response entry : entries) {
      if (!isOpen()) {
        return;
      }
      EventPosition next = reached().with(partition, entry.item(0).number());
      guard(() -> listener.accept(new JobEvent(client, entry, next)));
      position = next;
    }
    position = reached().with(partition, reply.item(0).number());
    if (entries.isEmpty()) {
      guard(onQuiet);
    }
  }

  private void guard(Runnable callback) {
    try {
      callback.run();
    } catch (Throwable e) {
      Failures.warn(
          LoggerFactory.getLogger(QueueEvents.class),
          "A listener to " + Threads.printable(queue) + " failed",
          e);
    }
    // An interrupt that the listener leaves behind would fail its next call, or the next read.
    Thread.interrupted();
  }

  private boolean isOpen() {
    return stopped.getCount() > 0;
  }

  /** Reads one partition's events. */
  private final class Reader {
    final Transport.Line line = client.transport.openLine();
    final Thread thread;

    Reader(int partition, String key) {
      thread = Threads.create("events", key, () -> run(partition, key));
      thread.setDaemon(daemon);
    }

    private void run(int partition, String key) {
      OutageReporter outage = new OutageReporter("read the events of", key, failure -> {});
      while (isOpen()) {
        Threads.retry(stopped, outage, () -> read(partition, key));
      }
    }

    private void read(int partition, String key) {
      Request read = new Request("QUEUE.EVENTS").add(key).add(reached().in(partition));
      read.add("ONLY").add(types).add("COUNT").add(Batches.MAX_JOBS);
      Response reply = line.call(read.add("BLOCK").add(Transport.Line.MAX_BLOCK));
      turn.lock();
      try {
        deliver(partition, reply);
      } finally {
        turn.unlock();
      }
    }
  }

  /** Describes a listener. */
  public static final class Builder {
    private final JobClient client;
    private final String queue;
    private final PartitionKeys keys;
    private Set<JobEvent.Type> types = EnumSet.allOf(JobEvent.Type.class);
    private String after = NEW_EVENTS;
    private LongConsumer onMissed;
    private Runnable onQuiet = () -> {};
    private boolean daemon;

    Builder(JobClient client, String queue, PartitionKeys keys) {
      this.keys = keys;
      this.client = client;
      this.queue = queue;
      onMissed =
          count ->
              LoggerFactory.getLogger(QueueEvents.class)
                  .warn(
                      "{} events of {} were trimmed before they were read",
                      count,
                      Threads.printable(queue));
    }

    /** By default, events of every type. */
    public Builder only(JobEvent.Type type, JobEvent.Type... others) {
      types = EnumSet.of(type, others);
      return this;
    }

    /**
     * Begins after the event with this id; 0 gives all that are kept. By default, with new ones.
     */
    public Builder after(long eventId) {
      return after(Long.toString(eventId));
    }

    /** Begins after the position of an earlier listener, or of one of its events. */
    public Builder after(String position) {
      if (keys.areKnown() && !position.equals(NEW_EVENTS)) {
        EventPosition.parse(position, keys.get().size());
      }
      after = position;
      return this;
    }

    /** Is told how many events the log dropped before they were read. By default that is logged. */
    public Builder onMissed(LongConsumer action) {
      onMissed = action;
      return this;
    }

    /** Starts the listener, which keeps the JVM alive until it is closed. */
    public QueueEvents listen(Consumer<JobEvent> listener) {
      QueueEvents events = new QueueEvents(this, listener);
      client.register(events.task);
      try {
        events.start();
      } catch (RuntimeException e) {
        events.close();
        throw e;
      }
      return events;
    }

    /** Runs after each read that gave nothing. */
    Builder onQuiet(Runnable action) {
      onQuiet = action;
      return this;
    }

    Builder asDaemon() {
      daemon = true;
      return this;
    }
  }
}
