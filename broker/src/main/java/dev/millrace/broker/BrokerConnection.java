package dev.millrace.broker;

import dev.millrace.broker.internal.pubsub.Scope;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;

/**
 * An in-process connection with state of its own, for {@code SELECT}, {@code MULTI} and {@code
 * WATCH}. Like a socket, it serves one blocking command at a time.
 */
public final class BrokerConnection implements Commands, AutoCloseable {
  private final LocalClient client;
  private final CallbackThreads callbacks;

  BrokerConnection(LocalClient client, CallbackThreads callbacks) {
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
      return client.submit(args).toFuture(callbacks.futures());
    } catch (BrokerException e) {
      return CompletableFuture.failedFuture(e);
    }
  }

  /**
   * As {@link Broker#subscribe}, but held to the rules of this connection's user. The subscription
   * outlasts the connection, and ends if the user loses the right to it.
   *
   * @throws BrokerException with {@code NOPERM} if the user may not subscribe to this channel
   */
  public Subscription subscribe(Consumer<ChannelMessage> listener, byte[] channel) {
    return subscribe(Scope.CHANNEL, listener, channel);
  }

  /** As {@link #subscribe}, for every channel that matches a glob. */
  public Subscription psubscribe(Consumer<ChannelMessage> listener, byte[] pattern) {
    return subscribe(Scope.PATTERN, listener, pattern);
  }

  /** As {@link #subscribe}, for a shard channel. */
  public Subscription ssubscribe(Consumer<ChannelMessage> listener, byte[] shardChannel) {
    return subscribe(Scope.SHARD, listener, shardChannel);
  }

  /**
   * For showing values of any size: later replies cut a longer string to {@code maxBytes}, less any
   * part of a UTF-8 character, without copying the rest, and add its length as in {@code … (5000
   * bytes)}. Reports such as {@code INFO} stay whole.
   */
  public void abridgeStrings(int maxBytes) {
    if (maxBytes < 0) {
      throw new IllegalArgumentException("maxBytes must not be negative");
    }
    client.abridgeStrings(maxBytes);
  }

  /**
   * As {@link Broker#unwrap}, for a part of this connection.
   *
   * @throws ClassCastException if the connection has no part of this type
   */
  public <T> T unwrap(Class<T> type) {
    return type.cast(client.session());
  }

  /** Drops any transaction, and fails a command that is blocked. */
  @Override
  public void close() {
    client.close();
  }

  private Subscription subscribe(Scope scope, Consumer<ChannelMessage> listener, byte[] name) {
    return client.subscribe(callbacks.listeners(), listener, scope, name.clone());
  }
}
