package dev.millrace.cluster.bus;

import static java.util.concurrent.TimeUnit.SECONDS;

import dev.millrace.broker.internal.effect.EffectWriter;
import dev.millrace.cluster.chunking.Chunker;
import java.util.UUID;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/**
 * The messages for one other node. One numbered chunk is on its way at a time, and is sent again
 * until it is confirmed. Only the bus's thread may call.
 */
final class Link {
  private static final long RETRY_MILLIS = 100;

  /**
   * Messages are dropped after this time, because so late a message would surprise more than its
   * loss does.
   */
  private static final long TIMEOUT_NANOS = SECONDS.toNanos(10);

  private final Bus bus;
  private final Peers peers;
  private final String node;
  private final long id = UUID.randomUUID().getLeastSignificantBits();
  private final Chunker waiting = new Chunker();
  private long number;
  private byte @Nullable [] unconfirmed;
  private long firstSentNanos;
  private boolean failing;
  private boolean warned;

  Link(Bus bus, Peers peers, String node) {
    this.bus = bus;
    this.peers = peers;
    this.node = node;
  }

  void add(byte[] envelope) {
    if (waiting.waitingBytes() > Bus.MAX_WAITING_BYTES) {
      dropWaiting("too many wait");
    }
    waiting.add(envelope);
  }

  /** A node that does not answer must not hold the publishers up. */
  boolean isBehind() {
    return !failing && waiting.waitingBytes() > Bus.SLOW_DOWN_BYTES;
  }

  void flush() {
    if (unconfirmed == null && !waiting.isEmpty()) {
      unconfirmed =
          new EffectWriter().putLong(id).putLong(++number).putBytes(waiting.nextChunk()).toBytes();
      firstSentNanos = System.nanoTime();
      send(unconfirmed);
    }
  }

  @SuppressWarnings("FutureReturnValueIgnored") // The outcome is handled.
  private void send(byte[] request) {
    peers
        .send(node, request)
        .whenComplete((reply, failure) -> bus.execute(() -> onOutcome(request, failure == null)));
  }

  private void onOutcome(byte[] request, boolean confirmed) {
    failing = !confirmed;
    if (confirmed) {
      warned = false;
      unconfirmed = null;
      flush();
    } else if (System.nanoTime() - firstSentNanos < TIMEOUT_NANOS) {
      bus.executeAfter(RETRY_MILLIS, () -> send(request));
    } else {
      unconfirmed = null;
      dropWaiting("it does not answer");
    }
    bus.review();
  }

  private void dropWaiting(String cause) {
    bus.countDropped(waiting.clear());
    if (!warned) {
      warned = true;
      LoggerFactory.getLogger(Link.class)
          .warn("Published messages for node {} are dropped, because {}", node, cause);
    }
  }
}
