package dev.millrace.client;

import dev.millrace.client.transport.MillraceException;
import dev.millrace.client.transport.Request;
import dev.millrace.client.transport.Response;
import dev.millrace.client.transport.Transport;
import java.time.Duration;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Consumer;
import java.util.function.LongConsumer;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/**
 * Gives a listener a queue's events, one at a time, and those of each partition in order. It has a
 * thread for each partition, and goes on where it left off after a lost connection or a restart of
 * the broker.
 */
public final class QueueEvents extends Background {
  private static final Duration PATIENCE = Duration.ofSeconds(30);

  private final JobClient client;
  private final String queue;
  private final String types;
  private final Consumer<JobEvent> listener;
  private final LongConsumer onMissed;
  private final Runnable onQuiet;
  private final List<Reader> readers;
  private final CountDownLatch stopped = new CountDownLatch(1);

  /** Held while the listener is called. It is fair, so that a busy partition starves no other. */
  private final ReentrantLock turn = new ReentrantLock(true);

  private volatile EventPosition position;

  private QueueEvents(Builder builder, EventPosition position, Consumer<JobEvent> listener) {
    this.position = position;
    this.listener = listener;
    client = builder.client;
    queue = builder.queue;
    types = builder.types.stream().map(JobEvent.Type::toString).collect(Collectors.joining(","));
    onMissed = builder.onMissed;
    onQuiet = builder.onQuiet;
    readers =
        IntStream.range(0, builder.keys.size())
            .mapToObj(
                partition -> new Reader(partition, builder.keys.get(partition), builder.daemon))
            .toList();
  }

  /** How far events have been handled. Store it to resume with {@link Builder#after(String)}. */
  public String position() {
    return position.toString();
  }

  /** The {@link #position} in a plain queue, which is one event's id. */
  public long cursor() {
    if (readers.size() > 1) {
      throw new IllegalStateException("a sharded queue has a position() in place of a cursor");
    }
    return position.in(0);
  }

  /** Stops, and waits for a call of the listener that is under way. */
  @Override
  public void close() {
    stopped.countDown();
    readers.forEach(reader -> reader.line.close());
    if (!turn.isHeldByCurrentThread()) {
      Threads.join(readers.stream().map(reader -> reader.thread).toList(), PATIENCE);
    }
    client.forget(this);
  }

  static CompletableFuture<Long> lastEventId(JobClient client, String queue) {
    return client
        .transport
        .send(new Request("QUEUE.EVENTS").add(queue).add("$"))
        .thenApply(reply -> reply.item(0).number());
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
      EventPosition next = position.with(partition, entry.item(0).number());
      guard(() -> listener.accept(new JobEvent(client, entry, next)));
      position = next;
    }
    position = position.with(partition, reply.item(0).number());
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

  /** Reads one partition's events. */
  private final class Reader {
    final Transport.Line line = client.transport.openLine();
    final Thread thread;

    Reader(int partition, String key, boolean daemon) {
      thread = Threads.create("events", key, () -> run(partition, key));
      thread.setDaemon(daemon);
    }

    private void run(int partition, String key) {
      Outage outage = new Outage("read the events of", key);
      while (isOpen()) {
        Request read = new Request("QUEUE.EVENTS").add(key).add(position.in(partition));
        read.add("ONLY").add(types).add("COUNT").add(JobQueue.MAX_BATCH);
        try {
          Response reply = line.call(read.add("BLOCK").add(Transport.Line.MAX_BLOCK));
          outage.succeeded();
          turn.lock();
          try {
            deliver(partition, reply);
          } finally {
            turn.unlock();
          }
        } catch (MillraceException e) {
          if (isOpen()) {
            outage.failed(e);
            Threads.pause(stopped);
          }
        }
      }
    }
  }

  /** Describes a listener. */
  public static final class Builder {
    private final JobClient client;
    private final String queue;
    private final List<String> keys;
    private Set<JobEvent.Type> types = EnumSet.allOf(JobEvent.Type.class);
    private @Nullable EventPosition after;
    private LongConsumer onMissed;
    private Runnable onQuiet = () -> {};
    private boolean daemon;

    Builder(JobClient client, String queue, PartitionKeys keys) {
      this.keys = keys.get();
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
      after = EventPosition.parse(position, keys.size());
      return this;
    }

    /** Is told how many events the log dropped before they were read. By default that is logged. */
    public Builder onMissed(LongConsumer action) {
      onMissed = action;
      return this;
    }

    /** Starts the listener, which keeps the JVM alive until it is closed. */
    public QueueEvents listen(Consumer<JobEvent> listener) {
      QueueEvents events = new QueueEvents(this, after != null ? after : present(), listener);
      client.adopt(events);
      events.readers.forEach(reader -> reader.thread.start());
      return events;
    }

    private EventPosition present() {
      List<CompletableFuture<Long>> ids =
          keys.stream().map(key -> lastEventId(client, key)).toList();
      return new EventPosition(ids.stream().mapToLong(MillraceException::await).toArray());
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
