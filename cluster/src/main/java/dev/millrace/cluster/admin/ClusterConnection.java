package dev.millrace.cluster.admin;

import static java.util.Objects.requireNonNull;

import dev.millrace.cluster.catalog.Catalog;
import dev.millrace.cluster.catalog.CatalogLog;
import dev.millrace.cluster.catalog.NodeEntry;
import dev.millrace.cluster.catalog.RefusedChange;
import dev.millrace.cluster.catalog.ShardEntry;
import dev.millrace.cluster.crossshard.ShardCalls;
import dev.millrace.cluster.node.NodeCalls;
import dev.millrace.cluster.node.NodeReport;
import dev.millrace.cluster.rpc.ClusterKey;
import dev.millrace.cluster.rpc.NodeClient;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * An operator's way to the nodes and the catalog of a cluster, through the first of some nodes that
 * answers. Any thread may call.
 */
public final class ClusterConnection implements AutoCloseable {
  static final Duration TIMEOUT = Duration.ofSeconds(15);
  private static final Duration SURVEY_TIMEOUT = Duration.ofSeconds(3);

  /** A step on a shard may wait this long for its commit. */
  private static final Duration SHARD_TIMEOUT = Duration.ofSeconds(60);

  final NodeClient client;
  private final List<String> seeds;
  private String seed = "";
  private @Nullable Catalog known;

  ClusterConnection(ClusterKey key, List<String> seeds) {
    client = new NodeClient(key);
    this.seeds = List.copyOf(seeds);
  }

  /** Calls a node's replica of a shard, once. */
  public CompletableFuture<byte[]> call(
      NodeEntry node, ShardEntry shard, String name, byte[] request) {
    return client.call(
        node.busAddress(), name, ShardCalls.addressed(shard.id(), request), SHARD_TIMEOUT);
  }

  /** The node that says in a {@link #survey} that it leads a shard. */
  public static NodeEntry leaderOf(ShardEntry shard, Map<String, NodeReport> reports)
      throws IOException {
    for (NodeReport report : reports.values()) {
      NodeReport.ReplicaReport replica = report.replica(shard.id());
      if (replica != null && replica.serving()) {
        return report.node();
      }
    }
    throw new IOException("shard " + shard.number() + " has no leader");
  }

  @Override
  public void close() {
    client.close();
  }

  public synchronized Catalog update(UnaryOperator<Catalog> change) throws IOException {
    findSeed();
    CatalogLog log = proposal -> await(NodeCalls.submit(client, seed, proposal, TIMEOUT));
    remember(log.update(change));
    return catalog();
  }

  /** The reports of the members that answer, by id. */
  public synchronized Map<String, NodeReport> survey() throws IOException {
    Catalog before = catalog();
    List<CompletableFuture<Optional<NodeReport>>> answers =
        before.nodes().stream()
            .map(
                node ->
                    NodeCalls.describe(client, node.busAddress(), SURVEY_TIMEOUT)
                        .thenApply(Optional::of)
                        .exceptionally(failure -> Optional.empty()))
            .toList();
    Map<String, NodeReport> reports = new HashMap<>();
    for (NodeReport report : answers.stream().flatMap(each -> each.join().stream()).toList()) {
      Catalog copy = report.catalog();
      if (before.node(report.node().id()) != null) {
        reports.put(report.node().id(), report);
        if (copy != null && copy.id().equals(before.id())) {
          remember(copy);
        }
      }
    }
    Catalog after = catalog();
    reports.keySet().removeIf(id -> after.node(id) == null);
    return reports;
  }

  /** The newest version that any node has shown. */
  public synchronized Catalog catalog() throws IOException {
    if (known == null) {
      findSeed();
    }
    return requireNonNull(known);
  }

  private void findSeed() throws IOException {
    IOException unreachable = null;
    // A member can stand in for a seed that has died meanwhile.
    Stream<String> members =
        known == null ? Stream.empty() : known.nodes().stream().map(NodeEntry::busAddress);
    for (String address : Stream.concat(seeds.stream(), members).distinct().toList()) {
      try {
        Catalog copy = describe(address).catalog();
        if (copy != null && (known == null || known.id().equals(copy.id()))) {
          seed = address;
          remember(copy);
          return;
        }
      } catch (IOException e) {
        unreachable = e;
      }
    }
    if (unreachable != null) {
      throw unreachable;
    }
    throw new RefusedChange("the node is not part of a cluster yet");
  }

  synchronized void remember(Catalog catalog) {
    if (known == null || catalog.version() > known.version()) {
      known = catalog;
    }
  }

  NodeReport describe(String address) throws IOException {
    return await(NodeCalls.describe(client, address, TIMEOUT));
  }

  public static <T> List<T> awaitAll(Stream<CompletableFuture<T>> calls) throws IOException {
    List<T> answers = new ArrayList<>();
    for (CompletableFuture<T> call : calls.toList()) {
      answers.add(await(call));
    }
    return answers;
  }

  public static <T> T await(CompletableFuture<T> answer) throws IOException {
    try {
      return answer.join();
    } catch (CompletionException e) {
      throw e.getCause() instanceof IOException cause ? cause : new IOException(e.getCause());
    }
  }
}
