package dev.millrace.broker;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.broker.internal.engine.Engine;
import dev.millrace.broker.internal.pubsub.Scope;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;

/**
 * A message broker inside this JVM. Any number of threads may call it at once; their commands use
 * database 0. Brokers share nothing, and {@link #close} leaves no thread or file open.
 */
public final class Broker implements Commands, AutoCloseable {
  private final Engine engine;
  private final CallbackThreads callbacks = new CallbackThreads();
  private final AtomicBoolean closed = new AtomicBoolean();

  /** Guarded by the engine. */
  private final Set<LocalClient> blockedClients = new HashSet<>();

  Broker(Engine engine) {
    this.engine = engine;
    engine.vitals().onFailure(cause -> failBlockedCalls());
  }

  /** A broker that stores nothing. It needs no JVM flag. */
  public static Broker inMemory() {
    return builder().build();
  }

  /**
   * A broker that keeps its data in a directory, and forces each write to disk before it replies.
   *
   * @throws dev.millrace.broker.journal.JournalException if the directory cannot be used, or a JVM
   *     flag that storage needs is missing
   */
  public static Broker open(Path directory) {
    return builder().directory(directory).build();
  }

  public static BrokerBuilder builder() {
    return new BrokerBuilder();
  }

  @Override
  public Reply call(String command, Object... arguments) {
    return connection(true).call(command, arguments);
  }

  @Override
  public CompletableFuture<Reply> callAsync(String command, Object... arguments) {
    return connection(true).callAsync(command, arguments);
  }

  /** Opens a connection for transactions, or for another database. */
  public BrokerConnection connect() {
    return connection(false);
  }

  /**
   * Opens a connection that is held to an ACL user's rules, and that ends if the user is deleted.
   *
   * @throws BrokerException with {@code WRONGPASS} if the user is unknown or off, or the password
   *     wrong
   */
  public BrokerConnection connectAs(String user, String password) {
    BrokerConnection connection = connect();
    try {
      connection.call("AUTH", user, password);
      return connection;
    } catch (BrokerException e) {
      connection.close();
      throw e;
    }
  }

  /**
   * Listens to channels until the subscription is closed. The listener gets one message at a time,
   * in order, on a thread of the broker's, and may call the broker.
   */
  public Subscription subscribe(Consumer<ChannelMessage> listener, String... channels) {
    return subscribe(Scope.CHANNEL, listener, channels);
  }

  /** As {@link #subscribe}, for every channel that matches a glob such as {@code tenant.7.*}. */
  public Subscription psubscribe(Consumer<ChannelMessage> listener, String... patterns) {
    return subscribe(Scope.PATTERN, listener, patterns);
  }

  /** As {@link #subscribe}, for the shard channels that {@code SPUBLISH} sends to. */
  public Subscription ssubscribe(Consumer<ChannelMessage> listener, String... shardChannels) {
    return subscribe(Scope.SHARD, listener, shardChannels);
  }

  /**
   * Gives an internal part of this broker, as {@code unwrap} does in JDBC. Millrace's own modules
   * use it; the types that it accepts are not part of the API.
   *
   * @throws ClassCastException if the broker has no part of this type
   */
  public <T> T unwrap(Class<T> type) {
    return type.cast(engine);
  }

  /** Fails blocked calls, ends subscriptions and connections, and makes every write durable. */
  @Override
  public void close() {
    if (closed.compareAndSet(false, true)) {
      try {
        engine.close();
      } finally {
        failBlockedCalls();
        callbacks.close();
      }
    }
  }

  private void failBlockedCalls() {
    engine.run(() -> List.copyOf(blockedClients).forEach(client -> client.disconnect(true)));
  }

  private Subscription subscribe(Scope scope, Consumer<ChannelMessage> listener, String[] names) {
    LocalSubscriber subscriber = new LocalSubscriber(engine, callbacks.listeners(), listener);
    subscriber.start(scope, Arrays.stream(names).map(name -> name.getBytes(UTF_8)).toList());
    return subscriber;
  }

  private BrokerConnection connection(boolean singleUse) {
    return new BrokerConnection(new LocalClient(engine, blockedClients, singleUse), callbacks);
  }
}
