package dev.millrace.cluster.crossshard;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import dev.millrace.broker.internal.bytes.Bytes;
import dev.millrace.broker.internal.cluster.SharedRoutes;
import dev.millrace.broker.internal.command.Call;
import dev.millrace.broker.internal.engine.Engine;
import dev.millrace.broker.internal.reply.ErrorReply;
import dev.millrace.broker.internal.reply.ReplySink;
import dev.millrace.broker.internal.thread.Daemons;
import dev.millrace.cluster.catalog.Catalog;
import dev.millrace.cluster.catalog.CatalogStore;
import dev.millrace.cluster.catalog.Json;
import dev.millrace.cluster.catalog.Routes;
import dev.millrace.cluster.catalog.ShardEntry;
import java.io.IOException;
import java.time.Duration;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Stores a client's change of an expiry route in the catalog, and then delivers it to every shard.
 */
final class RoutePublisher implements AutoCloseable {
  static final String CALL = "routes";

  private static final int MAX_WAITING_CHANGES = 256;
  private static final Duration TIMEOUT = Duration.ofSeconds(5);
  private static final long RETRY_MILLIS = 50;

  private final CatalogStore store;
  private final ShardCalls calls;
  private final ThreadPoolExecutor thread =
      new ThreadPoolExecutor(
          0,
          1,
          10,
          SECONDS,
          new ArrayBlockingQueue<>(MAX_WAITING_CHANGES),
          RoutePublisher::newThread);

  RoutePublisher(CatalogStore store, ShardCalls calls) {
    this.store = store;
    this.calls = calls;
  }

  /** The answer of a shard's leader to {@link #CALL}. */
  static byte[] receive(LocalReplica replica, byte[] request) {
    Routes routes = Json.read(request, Routes.class);
    replica.steps.runCommitted(() -> replica.adopt(routes));
    return Bytes.EMPTY;
  }

  /** What the commands of one replica use to change the routes. */
  SharedRoutes forReplica(Engine engine) {
    return (call, name, route, reply) -> change(engine, call, name, route, reply);
  }

  private void change(
      Engine engine,
      Call call,
      byte[] name,
      byte @Nullable [] route,
      BiConsumer<ReplySink, Boolean> reply) {
    if (call.isNested()) {
      throw new ErrorReply("ERR in a cluster, a transaction or script cannot change a route");
    }
    try {
      thread.execute(
          () -> {
            Consumer<ReplySink> outcome =
                apply(Bytes.text(name), route == null ? null : Bytes.text(route), reply);
            engine.run(() -> call.resume(outcome));
          });
    } catch (RejectedExecutionException e) {
      throw new ErrorReply("TRYAGAIN Too many changes of routes are waiting");
    }
    call.suspend();
  }

  @Override
  public void close() {
    thread.shutdownNow();
  }

  private Consumer<ReplySink> apply(
      String name, @Nullable String route, BiConsumer<ReplySink, Boolean> reply) {
    AtomicBoolean existed = new AtomicBoolean();
    try {
      Catalog stored =
          store.update(
              catalog -> {
                existed.compareAndSet(false, catalog.routes().byName().containsKey(name));
                return catalog.withRoutes(checked(catalog.routes().with(name, route)));
              });
      long deadlineNanos = System.nanoTime() + TIMEOUT.toNanos();
      byte[] routes = Json.write(stored.routes());
      for (ShardEntry shard : stored.shards()) {
        deliver(routes, shard, deadlineNanos);
      }
      return sink -> reply.accept(sink, existed.get());
    } catch (ErrorReply error) {
      return sink -> sink.error(error.line());
    } catch (IOException | InterruptedException | RuntimeException e) {
      return sink -> sink.error("CLUSTERDOWN The route may or may not have been changed");
    }
  }

  private void deliver(byte[] routes, ShardEntry shard, long deadlineNanos)
      throws InterruptedException {
    while (store.current().shard(shard.id()) != null) {
      try {
        calls.call(shard.id(), CALL, routes, TIMEOUT).get();
        return;
      } catch (ExecutionException e) {
        if (System.nanoTime() - deadlineNanos > 0) {
          throw new ErrorReply(
              "TRYAGAIN The change is stored, but shard " + shard.number() + " has yet to get it");
        }
        MILLISECONDS.sleep(RETRY_MILLIS);
      }
    }
  }

  private static Routes checked(Routes routes) {
    if (!routes.areWithinLimits()) {
      throw new ErrorReply("ERR " + Routes.LIMITS);
    }
    return routes;
  }

  private static Thread newThread(Runnable task) {
    return Daemons.create("millrace-routes", task);
  }
}
