package dev.millrace.cluster.node;

import dev.millrace.cluster.catalog.Catalog;
import dev.millrace.cluster.catalog.CatalogLog;
import dev.millrace.cluster.catalog.Json;
import dev.millrace.cluster.catalog.NodeEntry;
import dev.millrace.cluster.raft.RaftNode;
import dev.millrace.cluster.rpc.NodeClient;
import java.io.IOException;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Both ends of the calls by which nodes and operators, who have the key, manage a cluster. */
public final class NodeCalls {
  private static final String DESCRIBE = "describe";
  private static final String OFFER = "offer";
  private static final String SUBMIT = "submit";
  private static final String CONFIRM = "confirm";
  private static final Duration CONFIRM_TIMEOUT = Duration.ofSeconds(5);

  /** A catalog for one node. It names the node, since another may have taken over its address. */
  public record Offer(String node, @Nullable Catalog catalog) {}

  private record Submission(@Nullable Catalog proposal) {}

  private NodeCalls() {}

  public static CompletableFuture<NodeReport> describe(
      NodeClient client, String address, Duration timeout) {
    return call(client, address, DESCRIBE, "", NodeReport.class, timeout);
  }

  /** Hands a node a committed catalog, or none, and learns the version that it then has. */
  public static CompletableFuture<Long> offer(
      NodeClient client, NodeEntry node, Offer offer, Duration timeout) {
    return call(client, node.busAddress(), OFFER, offer, Long.class, timeout);
  }

  /** Has a node {@linkplain CatalogLog#submit submit} an entry. */
  public static CompletableFuture<Catalog> submit(
      NodeClient client, String address, @Nullable Catalog proposal, Duration timeout) {
    return call(client, address, SUBMIT, new Submission(proposal), Catalog.class, timeout);
  }

  /** As {@link #offer}, but the node answers once the overrides hold on all its replicas. */
  static CompletableFuture<?> confirm(
      NodeClient client, NodeEntry node, Offer offer, Duration timeout) {
    return call(client, node.busAddress(), CONFIRM, offer, Boolean.class, timeout);
  }

  /**
   * Has every node that can be reached put a committed catalog's overrides into effect.
   *
   * @return null, or a sentence about a node that was reached and could not
   */
  public static @Nullable String confirmEverywhere(NodeClient client, Catalog catalog) {
    Map<NodeEntry, CompletableFuture<?>> answers = new LinkedHashMap<>();
    for (NodeEntry node : catalog.nodes()) {
      answers.put(node, confirm(client, node, new Offer(node.id(), catalog), CONFIRM_TIMEOUT));
    }
    for (Map.Entry<NodeEntry, CompletableFuture<?>> answer : answers.entrySet()) {
      try {
        answer.getValue().join();
      } catch (CompletionException e) {
        if (e.getCause() instanceof NodeClient.RefusedException refusal) {
          return "The change is stored, but the node %s has yet to confirm it: %s"
              .formatted(answer.getKey().name(), refusal.getMessage());
        }
      }
    }
    return null;
  }

  static void serve(
      RaftNode raft,
      Supplier<NodeReport> report,
      CatalogSync catalogSync,
      OverrideSync overrideSync,
      CatalogLog log) {
    handle(
        raft,
        CONFIRM,
        request -> {
          Offer offer = Json.read(request, Offer.class);
          // If another node has this address now, the one that was meant serves nobody.
          if (offer.catalog() != null && offer.node().equals(raft.id())) {
            overrideSync.confirm(offer.catalog());
          }
          return true;
        });
    handle(raft, DESCRIBE, request -> report.get());
    handle(
        raft,
        OFFER,
        request -> {
          Offer offer = Json.read(request, Offer.class);
          if (!offer.node().equals(raft.id())) {
            throw new IOException("another node has this address now");
          }
          return catalogSync.answer(offer.catalog());
        });
    handle(raft, SUBMIT, request -> log.submit(Json.read(request, Submission.class).proposal()));
  }

  private interface Answer {
    Object to(byte[] request) throws IOException;
  }

  private static void handle(RaftNode raft, String name, Answer answer) {
    raft.handle(
        name,
        request -> {
          try {
            return CompletableFuture.completedFuture(Json.write(answer.to(request)));
          } catch (IOException | RuntimeException e) {
            return CompletableFuture.failedFuture(e);
          }
        });
  }

  private static <T> CompletableFuture<T> call(
      NodeClient client, String address, String name, Object body, Class<T> type, Duration limit) {
    return client
        .call(address, name, Json.write(body), limit)
        .thenApply(json -> Json.read(json, type));
  }
}
