package dev.millrace.cluster.node;

import static java.util.concurrent.TimeUnit.SECONDS;

import dev.millrace.cluster.catalog.Catalog;
import dev.millrace.cluster.catalog.NodeCatalog;
import dev.millrace.cluster.catalog.NodeEntry;
import dev.millrace.cluster.raft.RaftMember;
import dev.millrace.cluster.rpc.NodeClient;
import java.io.IOException;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * Keeps every node's copy of the catalog current. The catalog's leader calls each node in every
 * round, sends it the catalog if its copy is older, and notes who has stopped answering. A node
 * that nobody calls asks another node. That is how one that was removed while it was down learns of
 * it.
 */
final class CatalogSync {
  private static final long SILENCE_NANOS = SECONDS.toNanos(3);
  private static final Duration TIMEOUT = Duration.ofSeconds(2);

  /** The first calls of a process are slow. */
  private static final Duration CATCH_UP_TIMEOUT = Duration.ofSeconds(5);

  private final NodeClient calls;
  private final NodeCatalog store;
  private final HostedGroups groups;
  private final Map<String, Contact> contacts = new HashMap<>();
  private volatile long lastCalledNanos = System.nanoTime();
  private int nextAsked;

  private static final class Contact {
    volatile long answeredNanos = System.nanoTime();
    volatile long version = Long.MAX_VALUE;
    CompletableFuture<?> call = CompletableFuture.completedFuture(true);

    boolean hasAnswered() {
      return version != Long.MAX_VALUE;
    }
  }

  CatalogSync(NodeClient calls, NodeCatalog store, HostedGroups groups) {
    this.calls = calls;
    this.store = store;
    this.groups = groups;
  }

  /** Takes the catalog, if one came with the call, and tells the version of the copy. */
  long answer(@Nullable Catalog offered) {
    if (offered != null) {
      store.offer(offered);
    }
    lastCalledNanos = System.nanoTime();
    Catalog copy = store.copy();
    return copy == null ? 0 : copy.version();
  }

  /**
   * Takes the newest copy of any node that answers. A node does this before it serves clients,
   * since a password may have been changed while it was away.
   */
  void catchUp(Catalog catalog, String ownId) {
    catalog.nodes().stream()
        .filter(node -> !node.id().equals(ownId))
        .map(node -> ask(node, CATCH_UP_TIMEOUT).handle((done, failure) -> true))
        .toList()
        .forEach(CompletableFuture::join);
  }

  void round(Catalog catalog) throws IOException {
    RaftMember voter = groups.voter();
    if (voter != null && voter.isReadyLeader()) {
      contacts.keySet().removeIf(id -> catalog.node(id) == null);
      catalog.nodes().forEach(node -> call(node, catalog));
      if (!noted(catalog).equals(catalog)) {
        store.update(this::noted);
      }
    } else {
      contacts.clear();
      if (System.nanoTime() - lastCalledNanos > SILENCE_NANOS) {
        lastCalledNanos = System.nanoTime();
        // If it fails, another node is asked after the next silence.
        var unused =
            ask(catalog.nodes().get(Math.floorMod(nextAsked++, catalog.nodes().size())), TIMEOUT);
      }
    }
  }

  private void call(NodeEntry node, Catalog catalog) {
    Contact contact = contacts.computeIfAbsent(node.id(), unused -> new Contact());
    if (contact.call.isDone()) {
      NodeCalls.Offer offer =
          new NodeCalls.Offer(node.id(), contact.version < catalog.version() ? catalog : null);
      contact.call =
          NodeCalls.offer(calls, node, offer, TIMEOUT)
              .thenAccept(
                  version -> {
                    contact.answeredNanos = System.nanoTime();
                    contact.version = version;
                    // Only a recovery can make a version that the catalog's leader lacks.
                    if (version > store.current().version()) {
                      var unused = ask(node, TIMEOUT);
                    }
                  });
    }
  }

  private CompletableFuture<?> ask(NodeEntry node, Duration timeout) {
    return NodeCalls.describe(calls, node.busAddress(), timeout)
        .thenAccept(report -> Optional.ofNullable(report.catalog()).ifPresent(store::offer));
  }

  private Catalog noted(Catalog before) {
    Catalog catalog = before;
    for (NodeEntry node : before.nodes()) {
      Contact contact = contacts.get(node.id());
      if (contact != null) {
        boolean silent = System.nanoTime() - contact.answeredNanos > SILENCE_NANOS;
        boolean down = silent || (node.down() && !contact.hasAnswered());
        catalog = catalog.changeNode(node.id(), entry -> entry.withDown(down));
      }
    }
    return catalog.tidied();
  }
}
