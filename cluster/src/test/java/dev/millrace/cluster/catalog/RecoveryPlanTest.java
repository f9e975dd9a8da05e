package dev.millrace.cluster.catalog;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.Comparator;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** Five nodes, of which the first three are the voters. Shard n is on the three nodes from n on. */
class RecoveryPlanTest {
  private final Catalog five =
      CatalogChanges.create(
          IntStream.rangeClosed(1, 5).mapToObj(RecoveryPlanTest::node).toList(), 5);

  @Test
  void onlyTheGroupsWithoutAMajorityGoOnFromOneMember() {
    Recovery recovery = recover(five, "4", "5");

    assertThat(recovery.bypassesVoters()).isFalse();
    assertThat(recovery.survivors()).isEqualTo(Map.of(shard(3), "3", shard(4), "1"));
    assertThat(recovery.after().shards())
        .map(
            shard ->
                String.join("", shard.memberships().wantedNodes()) + " led by " + shard.preferred())
        .containsExactly("123 led by 1", "23 led by 2", "3 led by 3", "1 led by 1", "12 led by 1");
  }

  @Test
  void aNewNodeForEachLostOneMakesEveryGroupWhole() {
    Catalog catalog = settled(recover(five, "1", "2").after());
    assertThat(catalog.nodes()).hasSize(3);

    catalog = settled(CatalogChanges.addNode(catalog, node(6)));
    assertThat(catalog.lacksReplicas()).isTrue();
    catalog = settled(CatalogChanges.addNode(catalog, node(7)));

    assertThat(catalog.groups()).allMatch(group -> group.all().size() == 3);
  }

  @Test
  void aMemberThatIsStillJoiningIsNoSurvivor() {
    Recovery recovery = recover(CatalogChanges.replaceNode(five, "1", node(6)), "1", "2");

    assertThat(recovery.after().membershipsOf(shard(1)).all())
        .map(Membership::node)
        .containsExactly("3");
    assertThat(recovery.decree().version()).isGreaterThan(five.version() + 1_000_000);
  }

  @Test
  void aShardWithoutAnyReplicaIsRefused() {
    assertThatThrownBy(() -> recover(five, "1", "2", "3"))
        .hasMessageStartingWith("shard 1 would have no replica left");
  }

  private String shard(int number) {
    return five.shards().get(number - 1).id();
  }

  private static Recovery recover(Catalog catalog, String... lost) {
    return Recovery.of(catalog, Set.of(lost), group -> Comparator.naturalOrder());
  }

  private static Catalog settled(Catalog before) {
    Catalog catalog = before;
    for (String group : before.groupIds()) {
      catalog = catalog.withMemberships(group, catalog.membershipsOf(group).settled());
    }
    return catalog.tidied();
  }

  private static NodeEntry node(int number) {
    return new NodeEntry("" + number, "host", number, 10_000 + number, false, false);
  }
}
