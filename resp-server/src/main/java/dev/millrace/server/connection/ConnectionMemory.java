package dev.millrace.server.connection;

import dev.millrace.broker.internal.memory.ClientMemory;
import dev.millrace.broker.internal.session.Session;

/**
 * Counts one connection's memory against {@code maxmemory-clients}. The thread that holds the
 * engine adds output, while the loop sends output and adds input, so the sum may be inexact until
 * the next flush.
 */
final class ConnectionMemory {
  private final ClientMemory.Account account;
  private final Output output;
  private final ClientSocket socket;
  private volatile long inputBytes;

  /** The session's own memory, and all the output that was ever written. */
  private volatile long engineBytes;

  ConnectionMemory(ClientMemory.Account account, Output output, ClientSocket socket) {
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
    // What Netty has queued lies outside the heap. It counts too, because by default the JVM limits
    // direct memory to the size of the heap.
    account.set(
        Math.max(0, inputBytes + engineBytes - output.sentBytes()) + socket.bytesBeforeWritable());
  }
}
