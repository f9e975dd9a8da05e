package dev.millrace.server.connection;

import dev.millrace.broker.internal.memory.ClientMemory;
import dev.millrace.broker.internal.session.Session;

/**
 * Keeps one connection's account with {@code maxmemory-clients}. The engine's holder adds output
 * while the loop sends it and adds input, so the sum may be off until the next visit's flush.
 */
final class Footprint {
  private final ClientMemory.Account account;
  private final Output output;
  private final ClientSocket socket;
  private volatile long inputBytes;

  /** The session's own memory, and all the output that was ever written. */
  private volatile long engineBytes;

  Footprint(ClientMemory.Account account, Output output, ClientSocket socket) {
    this.account = account;
    this.output = output;
    this.socket = socket;
  }

  long inputBytes() {
    return inputBytes;
  }

  /** Only the loop may call. */
  void countInput(long heldBytes) {
    if (heldBytes != inputBytes) {
      inputBytes = heldBytes;
    }
    count();
  }

  /** The engine is held. */
  void countSession(Session session) {
    account.spare(session.is(Session.Mode.NO_EVICT));
    long bytes = session.heapBytes() + output.writtenBytes();
    if (bytes != engineBytes) {
      engineBytes = bytes;
    }
    count();
  }

  boolean isRunningAway() {
    return account.isRunningAway();
  }

  void close() {
    account.close();
  }

  private void count() {
    // What Netty has queued lies outside the heap, but the JVM allows no more there than in it.
    account.set(
        Math.max(0, inputBytes + engineBytes - output.sentBytes()) + socket.bytesBeforeWritable());
  }
}
