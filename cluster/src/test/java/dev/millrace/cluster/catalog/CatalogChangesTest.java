package dev.millrace.cluster.catalog;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.broker.internal.bytes.HashSlot;
import java.util.List;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;
import net.jqwik.api.constraints.Size;
import org.junit.jupiter.api.Test;

class CatalogChangesTest {
  @Test
  void everyShardIsWithinOneSlotOfEvenUpToAHundredAndOnlyTheNewOneGains() {
    SlotMap map = Ring.of(List.of("shard 1"));
    for (int count = 2; count <= 100; count++) {
      SlotMap grown = Ring.adding(map, "shard " + count);
      assertThat(grown.differences(map)).isEqualTo(grown.slotsOf("shard " + count));
      assertEven(grown, count);
      map = grown;
    }
  }

  @Property(tries = 20, seed = "1")
  void aFourthShardTakesAQuarterOfTheSlotsAndNoOtherMoves(@ForAll long seed) {
    SlotMap three = Ring.of(List.of(seed + "a", seed + "b", seed + "c"));
    SlotMap four = Ring.adding(three, seed + "d");
    assertThat(four.differences(three)).isEqualTo(four.slotsOf(seed + "d"));
    assertThat(four.differences(three).cardinality()).isEqualTo(HashSlot.COUNT / 4);
  }

  @Property(tries = 20, seed = "2")
  void anyChangesLeaveEvenShardsOfThreeReplicasOnMembers(
      @ForAll @Size(12) List<@IntRange(max = 999) Integer> steps) {
    Catalog catalog = CatalogChanges.create(List.of(node(1), node(2), node(3)), 3);
    int port = 3;
    for (int step : steps) {
      Catalog before = catalog;
      String someNode = before.nodes().get(step / 5 % before.nodes().size()).id();
      ShardEntry someShard = before.shards().get(step / 5 % before.shards().size());
      if (step % 5 == 0) {
        catalog = CatalogChanges.addNode(before, node(++port));
      } else if (step % 5 == 1) {
        catalog = CatalogChanges.replaceNode(before, someNode, node(++port));
      } else if (step % 5 == 2 && before.nodes().size() > 3) {
        catalog = CatalogChanges.removeNode(before, someNode);
      } else if (step % 5 == 3 && before.shards().size() > 1) {
        catalog = CatalogChanges.removeShard(before, someShard.number());
        assertThat(catalog.wanted().differences(before.owners()))
            .isEqualTo(before.owners().slotsOf(someShard.id()));
      } else {
        catalog = CatalogChanges.addShard(before);
      }
      assertThat(Json.read(Json.write(catalog), Catalog.class)).isEqualTo(catalog);
      catalog = carriedOut(catalog);
      assertThat(catalog.isSettled()).isTrue();
      assertEven(catalog.owners(), catalog.shards().size());
      List<String> members = catalog.nodes().stream().map(NodeEntry::id).toList();
      for (Memberships memberships : catalog.groups()) {
        assertThat(memberships.wantedNodes())
            .hasSize(3)
            .doesNotHaveDuplicates()
            .isSubsetOf(members);
      }
      for (ShardEntry shard : catalog.shards()) {
        assertThat(shard.memberships().wantedNodes()).contains(shard.preferred());
      }
    }
  }

  @Test
  void aNodeThatDiesWhileItJoinsCanBeRemoved() {
    Catalog three = CatalogChanges.create(List.of(node(1), node(2), node(3)), 3);
    Catalog joining = CatalogChanges.addNode(three, node(4));
    assertThatThrownBy(() -> CatalogChanges.addShard(joining)).hasMessageContaining("under way");
    Catalog after = carriedOut(CatalogChanges.removeNode(joining, "node 4"));
    assertThat(after.nodes()).isEqualTo(three.nodes());
    assertThatThrownBy(() -> CatalogChanges.removeNode(after, "node 3"))
        .hasMessageContaining("3 nodes");
  }

  private static Catalog carriedOut(Catalog catalog) {
    return catalog
        .withOwners(catalog.wanted())
        .withVoters(catalog.voters().settled())
        .withShards(
            catalog.shards().stream()
                .map(shard -> shard.withMemberships(shard.memberships().settled()))
                .toList())
        .tidied();
  }

  private static NodeEntry node(int port) {
    return new NodeEntry("node " + port, "127.0.0.1", port, port + 10_000, false, false);
  }

  private static void assertEven(SlotMap map, int shards) {
    int share = HashSlot.COUNT / shards;
    assertThat(map.byShard().values())
        .hasSize(shards)
        .allSatisfy(slots -> assertThat(slots.cardinality()).isBetween(share, share + 1));
  }
}
