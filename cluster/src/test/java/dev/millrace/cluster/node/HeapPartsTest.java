package dev.millrace.cluster.node;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.broker.internal.config.HeapShares;
import dev.millrace.broker.internal.engine.Engine;
import dev.millrace.cluster.TestCluster;
import dev.millrace.cluster.catalog.Catalog;
import dev.millrace.cluster.catalog.CatalogChanges;
import dev.millrace.cluster.catalog.NodeEntry;
import dev.millrace.server.TestServer;
import dev.millrace.server.Wire;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The replicas of a node share its heap. */
class HeapPartsTest {
  private static final long HEAP_BYTES = Runtime.getRuntime().maxMemory();

  /** It holds one string many times over, so it is refused without taking memory. */
  private static final String HUGE_REPLY =
      "EVAL \"local t, s = {}, string.rep('x', 2^20) for i = 1, 2^16 do t[i] = s end return t\" 0";

  @Test
  void everyLimitShrinksWhenAReplicaComes(@TempDir Path directory) throws IOException {
    try (TestCluster cluster = new TestCluster(directory, 1, Map.of());
        Wire wire = new Wire(cluster.port(0))) {
      Replica first = cluster.node(0).replicas().get(0);
      assertReplyLimit(wire, first, HEAP_BYTES);

      cluster.admin.addShard();

      TestServer.await(() -> dataLimitOf(first) <= HEAP_BYTES / 5);
      assertReplyLimit(wire, first, HEAP_BYTES / 2);
    }
  }

  @Test
  void aShardGetsNoMoreThanItsMostCrowdedNodeCanGive() {
    List<NodeEntry> nodes =
        IntStream.range(0, 7)
            .mapToObj(n -> new NodeEntry("node" + n, "host" + n, 7000, 17_000, false, false))
            .toList();

    // The first shard's leader hosts nothing else, but one of its followers hosts all three.
    Catalog catalog = CatalogChanges.create(nodes, 3);

    assertThat(catalog.heapParts().values()).containsExactly(3, 3, 3);
  }

  private static void assertReplyLimit(Wire wire, Replica replica, long partBytes)
      throws IOException {
    String refusal = wire.ask(HUGE_REPLY);
    Engine engine = replica.broker().unwrap(Engine.class);
    HeapShares shares = engine.call(() -> engine.memory().heap());
    assertThat(shares.heapBytes()).isEqualTo(partBytes);
    assertThat(refusal).contains("limit of " + shares.scriptBytes() + " bytes");
  }

  private static long dataLimitOf(Replica replica) {
    String limit =
        replica.broker().call("CONFIG", "GET", "maxmemory").asMap().get("maxmemory").asString();
    return Long.parseLong(limit);
  }
}
