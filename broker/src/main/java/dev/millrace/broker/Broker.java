package dev.millrace.broker;

import dev.millrace.broker.command.Engine;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;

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

  /** For Millrace's own transports. It is no part of the stable API. */
  public Engine engine() {
    return engine;
  }

  /** Fails blocked calls, ends subscriptions and connections, and makes every write durable. */
  @Override
  public void close() {
    if (closed.compareAndSet(false, true)) {
      try {
        engine.close();
      } finally {
        engine.run(() -> List.copyOf(blockedClients).forEach(client -> client.disconnect(true)));
        callbacks.close();
      }
    }
  }

  private BrokerConnection connection(boolean singleUse) {
    return new BrokerConnection(
        new LocalClient(engine, blockedClients, singleUse), callbacks.futures());
  }
}
