package dev.millrace.cluster.node;

import dev.millrace.cluster.catalog.Catalog;
import dev.millrace.cluster.catalog.CatalogLog;
import dev.millrace.cluster.catalog.Json;
import dev.millrace.cluster.catalog.NodeEntry;
import dev.millrace.cluster.raft.RaftNode;
import dev.millrace.cluster.rpc.NodeClient;
import java.io.IOException;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Both ends of the calls by which nodes and operators, who have the key, manage a cluster. */
public final class NodeCalls {
  private static final String DESCRIBE = "describe";
  private static final String OFFER = "offer";
  private static final String SUBMIT = "submit";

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

  static void serve(
      RaftNode raft, Supplier<NodeReport> report, CatalogSync catalogSync, CatalogLog log) {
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
