package dev.millrace.cluster.node;

import dev.millrace.broker.internal.cluster.Overrides;
import dev.millrace.broker.internal.engine.Engine;
import dev.millrace.broker.internal.thread.Daemons;
import dev.millrace.cluster.catalog.Catalog;
import dev.millrace.cluster.catalog.NodeCatalog;
import java.io.IOException;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;

/**
 * Gives a node's replicas the newest {@link Overrides} that the node knows of. Each replica takes
 * them on a thread of its own, so one that is busy holds up no other. Any thread may call.
 */
final class OverrideSync implements ReplicaListener, AutoCloseable {
  /** Less than the caller waits, so that it can tell a slow replica from a node that is away. */
  private static final long CONFIRM_SECONDS = 3;

  private final NodeCatalog store;
  private final OverridePublisher publisher;
  private final ExecutorService threads =
      Executors.newCachedThreadPool(task -> Daemons.create("millrace-overrides", task));

  /** For each replica, when it will have the newest overrides. */
  private final Map<Replica, CompletableFuture<?>> adoptions = new ConcurrentHashMap<>();

  private volatile Overrides newest = Overrides.NONE;

  OverrideSync(NodeCatalog store, OverridePublisher publisher) {
    this.store = store;
    this.publisher = publisher;
    store.onChange(() -> spread(store.current().overridesOrNone()));
  }

  @Override
  public void started(Replica replica) {
    Engine engine = replica.broker().unwrap(Engine.class);
    engine.run(() -> engine.sharedConfig().publishThrough(publisher.forReplica(engine)));
    synchronized (this) {
      adoptions.put(replica, CompletableFuture.completedFuture(true));
    }
    adopt(replica);
  }

  @Override
  public synchronized void stopping(Replica replica) {
    adoptions.remove(replica);
  }

  /** Takes a committed catalog, and returns once its overrides hold on every replica here. */
  void confirm(Catalog catalog) throws IOException {
    // A node that cannot store its copy must still stop taking a password that has been changed.
    spread(catalog.overridesOrNone());
    store.offer(catalog);
    try {
      allAdopted().get(CONFIRM_SECONDS, TimeUnit.SECONDS);
    } catch (ExecutionException | TimeoutException e) {
      throw new IOException("one of its replicas is busy", e);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new IOException("it is stopping", e);
    }
  }

  @Override
  public synchronized void close() {
    adoptions.clear();
    threads.shutdown();
  }

  private synchronized void spread(Overrides overrides) {
    if (overrides.version() > newest.version()) {
      newest = overrides;
      adoptions.replaceAll(
          (replica, earlier) ->
              earlier.handle((done, failure) -> true).thenRunAsync(() -> adopt(replica), threads));
    }
  }

  private synchronized CompletableFuture<?> allAdopted() {
    return CompletableFuture.allOf(adoptions.values().toArray(CompletableFuture<?>[]::new));
  }

  private void adopt(Replica replica) {
    Engine engine = replica.broker().unwrap(Engine.class);
    engine.run(() -> engine.sharedConfig().adopt(newest));
  }
}
