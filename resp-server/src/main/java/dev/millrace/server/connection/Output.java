package dev.millrace.server.connection;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.millrace.broker.config.OutputLimit;
import dev.millrace.broker.journal.Durability;
import dev.millrace.broker.journal.Journal;
import dev.millrace.broker.time.Clock;
import dev.millrace.server.codec.ByteQueue;
import dev.millrace.server.codec.RespWriter;
import io.netty.buffer.ByteBuf;
import io.netty.channel.Channel;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;

/**
 * A connection's replies and pushes on their way out: written, sealed with a journal position,
 * released when that is durable, and sent.
 *
 * <p>The engine's holder writes, seals and checks limits; the connection's loop releases and sends.
 * Netty gets only what the socket is about to take, so a slow reader holds little direct memory.
 */
final class Output {
  private static final int WRITE_BYTES = 128 * 1024;
  private static final int WRITES_PER_VISIT = 8;

  private record Sealed(long position, ByteQueue bytes) {}

  final RespWriter writer;

  private final Queue<Sealed> sealed = new ConcurrentLinkedQueue<>();
  private final ByteQueue released = new ByteQueue();

  // Guarded by the engine.
  private long sealedBytes;
  private long overSoftLimitSinceNanos;
  private volatile boolean overSoftLimit;

  private volatile long sentBytes;
  private long awaitedPosition;

  Output(Runnable onGrowth) {
    writer = new RespWriter(onGrowth);
  }

  /** The engine is held. */
  void seal(long position) {
    if (writer.size() > 0) {
      sealedBytes += writer.size();
      sealed.add(new Sealed(position, writer.take()));
    }
  }

  /** The engine is held. */
  long unsentBytes() {
    return sealedBytes + writer.size() - sentBytes;
  }

  /** The engine is held. */
  boolean exceeds(OutputLimit limit, Clock clock) {
    long unsent = unsentBytes();
    boolean over = limit.softBytes() > 0 && unsent >= limit.softBytes();
    if (over != overSoftLimit) {
      overSoftLimit = over;
      overSoftLimitSinceNanos = clock.monotonicNanos();
    } else if (over
        && NANOSECONDS.toSeconds(clock.monotonicNanos() - overSoftLimitSinceNanos)
            >= limit.softSeconds()) {
      return true;
    }
    return limit.hardBytes() > 0 && unsent >= limit.hardBytes();
  }

  /** As of the last check. Any thread may call. */
  boolean isOverSoftLimit() {
    return overSoftLimit;
  }

  /** Any thread may call. */
  long sentBytes() {
    return sentBytes;
  }

  /** Releases what is durable, and says what has become of the rest; durable if there is none. */
  Durability release(Journal journal) {
    for (Sealed first = sealed.peek(); first != null; first = sealed.peek()) {
      Durability durability = journal.durability(first.position());
      if (durability != Durability.DURABLE) {
        awaitedPosition = first.position();
        return durability;
      }
      released.takeOver(sealed.remove().bytes());
    }
    return Durability.DURABLE;
  }

  /** The position at which {@link #release} last stopped. */
  long awaitedPosition() {
    return awaitedPosition;
  }

  /** Sends a bounded part of what is released, and says whether that was all. */
  boolean send(Channel channel) {
    for (int i = 0; i < WRITES_PER_VISIT && !released.isEmpty() && channel.isWritable(); i++) {
      int length = (int) Math.min(WRITE_BYTES, released.size());
      ByteBuf piece = channel.alloc().ioBuffer(length);
      released.moveTo(piece, length);
      sentBytes += length;
      channel.writeAndFlush(piece, channel.voidPromise());
    }
    return released.isEmpty();
  }
}
