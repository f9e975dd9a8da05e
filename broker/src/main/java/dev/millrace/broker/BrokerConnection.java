package dev.millrace.broker;

import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;

/**
 * An in-process connection with state of its own, for {@code SELECT}, {@code MULTI} and {@code
 * WATCH}. Like a socket, it serves one blocking command at a time.
 */
public final class BrokerConnection implements Commands, AutoCloseable {
  private final LocalClient client;
  private final Executor callbacks;

  BrokerConnection(LocalClient client, Executor callbacks) {
    this.client = client;
    this.callbacks = callbacks;
  }

  @Override
  public Reply call(String command, Object... arguments) {
    return client.submit(Arguments.of(command, arguments)).await();
  }

  @Override
  public CompletableFuture<Reply> callAsync(String command, Object... arguments) {
    byte[][] args = Arguments.of(command, arguments);
    try {
      return client.submit(args).toFuture(callbacks);
    } catch (BrokerException e) {
      return CompletableFuture.failedFuture(e);
    }
  }

  /**
   * For showing values of any size: later replies cut a longer string to {@code maxBytes}, without
   * copying the rest, and add its length as in {@code … (5000 bytes)}. Reports such as {@code INFO}
   * stay whole.
   */
  public void abridgeStrings(int maxBytes) {
    if (maxBytes < 0) {
      throw new IllegalArgumentException("maxBytes must not be negative");
    }
    client.abridgeStrings(maxBytes);
  }

  /** Drops any transaction, and fails a command that is blocked. */
  @Override
  public void close() {
    client.close();
  }
}
