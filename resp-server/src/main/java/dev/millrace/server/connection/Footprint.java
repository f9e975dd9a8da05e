package dev.millrace.server.connection;

import dev.millrace.broker.command.ClientMemory;
import dev.millrace.broker.command.Session;

/**
 * Keeps one connection's account with {@code maxmemory-clients}. The engine's holder adds output
 * while the loop sends it and adds input, so the sum may be off until the next visit's flush.
 */
final class Footprint {
  private final ClientMemory.Account account;
  private final Output output;
  private volatile long inputBytes;

  /** The session's own memory, and all the output that was ever written. */
  private volatile long engineBytes;

  private volatile boolean exempt;

  Footprint(ClientMemory.Account account, Output output) {
    this.account = account;
    this.output = output;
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
    if (exempt != session.is(Session.Mode.NO_EVICT)) {
      exempt = session.is(Session.Mode.NO_EVICT);
    }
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
    account.set(exempt ? 0 : Math.max(0, inputBytes + engineBytes - output.sentBytes()));
  }
}
