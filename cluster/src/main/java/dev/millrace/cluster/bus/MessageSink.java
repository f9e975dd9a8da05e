package dev.millrace.cluster.bus;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import dev.millrace.broker.internal.engine.Engine;
import java.util.List;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import org.slf4j.LoggerFactory;

/**
 * Publishes the bus's messages in one replica. It has a thread of its own, since a replica that
 * reloads its data holds its engine for long, and the node's other replicas must not wait for that.
 */
final class MessageSink {
  private static final int MESSAGES_PER_STEP = 512;

  /**
   * Waiting messages reach subscribers all at once, so this is well below the limit that
   * disconnects a subscriber.
   */
  private static final long MAX_WAITING_BYTES = Bus.MAX_WAITING_BYTES / 2;

  /** A replica that takes nothing for this long no longer holds the publishers back. */
  private static final long TIMEOUT_NANOS = SECONDS.toNanos(1);

  private final Bus bus;
  private final String shard;
  private final Engine engine;
  private final ScheduledExecutorService thread = Bus.newThread("bus-sink");
  private final AtomicLong waitingBytes = new AtomicLong();
  private volatile long progressNanos;
  private boolean dropping;

  MessageSink(Bus bus, String shard, Engine engine) {
    this.bus = bus;
    this.shard = shard;
    this.engine = engine;
  }

  /** Only the bus's thread may call. It waits while the replica is behind, but catching up. */
  void accept(List<Envelope> envelopes) {
    for (int from = 0; from < envelopes.size(); from += MESSAGES_PER_STEP) {
      while (waitingBytes.get() > Bus.SLOW_DOWN_BYTES
          && System.nanoTime() - progressNanos < TIMEOUT_NANOS) {
        LockSupport.parkNanos(MILLISECONDS.toNanos(1));
      }
      offer(envelopes.subList(from, Math.min(from + MESSAGES_PER_STEP, envelopes.size())));
    }
  }

  void close() {
    Bus.stop(thread);
  }

  private void offer(List<Envelope> step) {
    if (waitingBytes.get() > MAX_WAITING_BYTES) {
      bus.countDropped(step.size());
      if (!dropping) {
        LoggerFactory.getLogger(MessageSink.class)
            .warn("Published messages are dropped, because the replica of {} is held up", shard);
      }
      dropping = true;
      return;
    }
    dropping = false;
    long bytes = step.stream().mapToLong(Envelope::heapBytes).sum();
    if (waitingBytes.getAndAdd(bytes) == 0) {
      progressNanos = System.nanoTime();
    }
    thread.execute(Bus.logged(() -> open(step, bytes)));
  }

  private void open(List<Envelope> step, long bytes) {
    try {
      engine.run(() -> step.forEach(envelope -> envelope.openIn(shard, engine.pubSub())));
    } finally {
      progressNanos = System.nanoTime();
      waitingBytes.addAndGet(-bytes);
    }
  }
}
