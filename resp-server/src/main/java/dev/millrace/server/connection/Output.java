package dev.millrace.server.connection;

import dev.millrace.broker.internal.journal.Durability;
import dev.millrace.broker.internal.journal.Journal;
import dev.millrace.server.codec.ByteQueue;
import dev.millrace.server.codec.RespWriter;
import java.io.IOException;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;

/**
 * A connection's replies and pushes on their way out: written, sealed with a journal position,
 * released when that is durable, and sent.
 *
 * <p>The engine's holder writes and seals; the connection's loop releases and sends.
 */
final class Output {
  private static final int BYTES_PER_VISIT = 1024 * 1024;

  private record Sealed(long position, ByteQueue bytes) {}

  final RespWriter writer;

  private final Queue<Sealed> sealed = new ConcurrentLinkedQueue<>();
  private final ByteQueue released = new ByteQueue();

  /** Guarded by the engine. */
  private long sealedBytes;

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
    return writtenBytes() - sentBytes;
  }

  /** All that was ever written, whether sent or not. The engine is held. */
  long writtenBytes() {
    return sealedBytes + writer.size();
  }

  /** Any thread may call. */
  long sentBytes() {
    return sentBytes;
  }

  /**
   * Releases the output that is durable. Returns the state of the oldest output that remains, or
   * {@code DURABLE} if none does.
   */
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
  @SuppressWarnings("NonAtomicVolatileUpdate") // Only the loop writes it.
  boolean send(ClientSocket socket) throws IOException {
    long enough = sentBytes + BYTES_PER_VISIT;
    while (sentBytes <= enough && !released.isEmpty() && socket.isWritable()) {
      sentBytes += socket.sendSome(released);
    }
    return released.isEmpty();
  }
}
