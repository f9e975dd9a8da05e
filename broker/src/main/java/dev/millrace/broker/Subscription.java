package dev.millrace.broker;

import java.util.concurrent.CompletableFuture;

/** An in-process listener's hold on its channels. */
public interface Subscription extends AutoCloseable {
  /**
   * Completes after the listener's last message, once this or the broker has closed. It fails with
   * a {@link BrokerException} if the listener was cut off: for falling behind by more than the hard
   * {@code client-output-buffer-limit} for subscribers, or because storage failed.
   */
  CompletableFuture<Void> ended();

  /** Stops listening. Messages that were published before are still delivered. */
  @Override
  void close();
}
