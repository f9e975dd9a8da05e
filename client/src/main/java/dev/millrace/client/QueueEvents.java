package dev.millrace.client;

import dev.millrace.client.transport.MillraceException;
import dev.millrace.client.transport.Request;
import dev.millrace.client.transport.Response;
import dev.millrace.client.transport.Transport;
import java.time.Duration;
import java.util.EnumSet;
import java.util.List;
import java.util.OptionalLong;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.function.Consumer;
import java.util.function.LongConsumer;
import java.util.stream.Collectors;
import org.slf4j.LoggerFactory;

/**
 * Gives a listener a queue's events, one at a time and in order, on a thread of its own. It goes on
 * where it left off after a lost connection or a restart of the broker.
 */
public final class QueueEvents extends Background {
  private static final Duration PATIENCE = Duration.ofSeconds(30);

  private final JobClient client;
  private final String queue;
  private final String types;
  private final Consumer<JobEvent> listener;
  private final LongConsumer onMissed;
  private final Runnable onQuiet;
  private final Transport.Line line;
  private final Thread thread;
  private final CountDownLatch stopped = new CountDownLatch(1);
  private volatile long cursor;

  private QueueEvents(Builder builder, long cursor, Consumer<JobEvent> listener) {
    this.cursor = cursor;
    this.listener = listener;
    client = builder.client;
    queue = builder.queue;
    types = builder.types.stream().map(JobEvent.Type::toString).collect(Collectors.joining(","));
    onMissed = builder.onMissed;
    onQuiet = builder.onQuiet;
    line = client.transport.openLine();
    thread = Threads.create("events", queue, this::run);
    thread.setDaemon(builder.daemon);
  }

  /** The id up to which events have been handled. Store it to resume with {@link Builder#after}. */
  public long cursor() {
    return cursor;
  }

  /** Stops, and waits for a call of the listener that is under way. */
  @Override
  public void close() {
    stopped.countDown();
    line.close();
    Threads.join(thread, PATIENCE);
    client.forget(this);
  }

  static CompletableFuture<Long> lastEventId(JobClient client, String queue) {
    return client
        .transport
        .send(new Request("QUEUE.EVENTS").add(queue).add("$"))
        .thenApply(reply -> reply.item(0).number());
  }

  private void run() {
    Outage outage = new Outage("read the events of", queue);
    while (isOpen()) {
      Request read = new Request("QUEUE.EVENTS").add(queue).add(cursor).add("ONLY").add(types);
      try {
        Response reply =
            line.call(
                read.add("COUNT")
                    .add(JobQueue.MAX_BATCH)
                    .add("BLOCK")
                    .add(Transport.Line.MAX_BLOCK));
        outage.succeeded();
        deliver(reply);
      } catch (MillraceException e) {
        if (isOpen()) {
          outage.failed(e);
          Threads.pause(stopped);
        }
      }
    }
  }

  private void deliver(Response reply) {
    long missed = reply.item(1).number();
    List<Response> entries = reply.item(2).items();
    if (missed > 0) {
      guard(() -> onMissed.accept(missed));
    }
    for (Response entry : entries) {
      if (!isOpen()) {
        return;
      }
      JobEvent event = new JobEvent(client, entry);
      guard(() -> listener.accept(event));
      cursor = event.id();
    }
    cursor = reply.item(0).number();
    if (entries.isEmpty()) {
      guard(onQuiet);
    }
  }

  private void guard(Runnable callback) {
    try {
      callback.run();
    } catch (RuntimeException e) {
      LoggerFactory.getLogger(QueueEvents.class)
          .warn("A listener to {} failed", Threads.printable(queue), e);
    }
  }

  private boolean isOpen() {
    return stopped.getCount() > 0;
  }

  /** Describes a listener. */
  public static final class Builder {
    private final JobClient client;
    private final String queue;
    private Set<JobEvent.Type> types = EnumSet.allOf(JobEvent.Type.class);
    private OptionalLong after = OptionalLong.empty();
    private LongConsumer onMissed;
    private Runnable onQuiet = () -> {};
    private boolean daemon;

    Builder(JobClient client, String queue) {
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
      after = OptionalLong.of(eventId);
      return this;
    }

    /** Is told how many events the log dropped before they were read. By default that is logged. */
    public Builder onMissed(LongConsumer action) {
      onMissed = action;
      return this;
    }

    /** Starts the listener, which keeps the JVM alive until it is closed. */
    public QueueEvents listen(Consumer<JobEvent> listener) {
      long cursor = after.orElseGet(() -> MillraceException.await(lastEventId(client, queue)));
      QueueEvents events = new QueueEvents(this, cursor, listener);
      client.adopt(events);
      events.thread.start();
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
