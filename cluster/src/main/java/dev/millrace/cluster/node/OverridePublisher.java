package dev.millrace.cluster.node;

import static java.util.concurrent.TimeUnit.SECONDS;

import dev.millrace.broker.internal.cluster.Overrides;
import dev.millrace.broker.internal.cluster.SharedConfig;
import dev.millrace.broker.internal.engine.Engine;
import dev.millrace.broker.internal.reply.ErrorReply;
import dev.millrace.broker.internal.reply.ReplySink;
import dev.millrace.broker.internal.thread.Daemons;
import dev.millrace.cluster.catalog.Catalog;
import dev.millrace.cluster.catalog.CatalogStore;
import dev.millrace.cluster.catalog.Json;
import dev.millrace.cluster.catalog.NodeEntry;
import dev.millrace.cluster.rpc.NodeClient;
import java.io.IOException;
import java.time.Duration;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;
import org.slf4j.LoggerFactory;

/** Stores a client's change of users or settings in the catalog, and has every node confirm it. */
final class OverridePublisher implements AutoCloseable {
  /** They must stay small, because every change of the catalog carries all of them. */
  private static final int MAX_BYTES = 256 * 1024;

  private static final int MAX_WAITING_CHANGES = 256;
  private static final Duration TIMEOUT = Duration.ofSeconds(5);

  private final CatalogStore store;
  private final NodeClient dataCalls;
  private final ThreadPoolExecutor thread =
      new ThreadPoolExecutor(
          0,
          1,
          10,
          SECONDS,
          new ArrayBlockingQueue<>(MAX_WAITING_CHANGES),
          task -> Daemons.create("millrace-config", task));

  OverridePublisher(CatalogStore store, NodeClient dataCalls) {
    this.store = store;
    this.dataCalls = dataCalls;
  }

  /** What the commands of one replica publish through. */
  SharedConfig.Publisher forReplica(Engine engine) {
    return (call, change, reply) -> {
      try {
        thread.execute(
            () -> {
              Consumer<ReplySink> outcome =
                  publish(before -> engine.call(() -> change.apply(before)), reply);
              engine.run(() -> call.resume(outcome));
            });
      } catch (RejectedExecutionException e) {
        throw new ErrorReply("TRYAGAIN Too many changes of users and settings are waiting");
      }
      call.suspend();
    };
  }

  @Override
  public void close() {
    // An interrupt could close the file of the catalog while it is written.
    thread.getQueue().clear();
    thread.shutdown();
  }

  private Consumer<ReplySink> publish(UnaryOperator<Overrides> change, Consumer<ReplySink> reply) {
    try {
      if (store.current().overrides() == null) {
        requireUpgraded(store.current());
      }
      String unconfirmed = NodeCalls.confirmEverywhere(dataCalls, store(change));
      return unconfirmed == null ? reply : sink -> sink.error("TRYAGAIN " + unconfirmed);
    } catch (ErrorReply error) {
      return sink -> sink.error(error.line());
    } catch (IOException | RuntimeException e) {
      LoggerFactory.getLogger(OverridePublisher.class)
          .warn("A change of users or settings has failed: {}", e.toString());
      return sink ->
          sink.error(
              "CLUSTERDOWN The catalog's keepers did not confirm the change, so it may or may not"
                  + " have been made");
    }
  }

  private Catalog store(UnaryOperator<Overrides> change) throws IOException {
    AtomicReference<Overrides> proposed = new AtomicReference<>();
    return store.update(
        catalog -> {
          Overrides before = catalog.overridesOrNone();
          // If only the answer was lost, rules such as a new selector must not be applied twice.
          if (before.equals(proposed.get())) {
            return catalog;
          }
          Overrides after = change.apply(before);
          int bytes = Json.write(after).length;
          if (bytes > MAX_BYTES && bytes > Json.write(before).length) {
            throw new ErrorReply(
                "ERR the users and settings that commands set in a cluster have at most %d bytes"
                    .formatted(MAX_BYTES));
          }
          proposed.set(after);
          return catalog.withOverrides(after);
        });
  }

  /** A node of the first release cannot read a catalog that has overrides. */
  private void requireUpgraded(Catalog catalog) {
    for (CompletableFuture<Boolean> check : catalog.nodes().stream().map(this::check).toList()) {
      if (!check.join()) {
        throw new ErrorReply(
            "ERR users and shared settings cannot be changed by command until every node of the"
                + " cluster is upgraded");
      }
    }
  }

  private CompletableFuture<Boolean> check(NodeEntry node) {
    return NodeCalls.confirm(dataCalls, node, new NodeCalls.Offer(node.id(), null), TIMEOUT)
        .handle((done, failure) -> failure == null || !NodeClient.isTooOld(failure));
  }
}
