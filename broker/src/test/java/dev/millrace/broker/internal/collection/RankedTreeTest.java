package dev.millrace.broker.internal.collection;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Random;
import net.jqwik.api.Example;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;

class RankedTreeTest {
  /** Ten neighbouring numbers share an order, so that the comparator has ties to settle. */
  private static long orderOf(int element) {
    return Math.floorDiv(element, 10);
  }

  private record Pair(RankedTree<Integer> tree, List<Integer> model) {
    void add(int element) {
      int found = Collections.binarySearch(model, element);
      if (found < 0) {
        model.add(~found, element);
        tree.add(orderOf(element), element);
      }
    }

    void remove(int element) {
      int found = Collections.binarySearch(model, element);
      assertThat(tree.rankOf(orderOf(element), element)).isEqualTo(Math.max(found, -1));
      assertThat(tree.remove(orderOf(element), element)).isEqualTo(found >= 0);
      if (found >= 0) {
        model.remove(found);
      }
    }

    void removeAt(int rank) {
      assertThat(tree.get(rank)).isEqualTo(model.get(rank));
      assertThat(tree.removeAt(rank)).isEqualTo(model.remove(rank));
    }

    void check(Random random) {
      int size = model.size();
      assertThat(tree.size()).isEqualTo(size);
      List<Integer> seen = new ArrayList<>();
      tree.visit(0, Integer.MAX_VALUE, (order, e) -> seen.add(e) && order == orderOf(e));
      assertThat(seen).isEqualTo(model);
      if (size == 0) {
        assertThat(tree.first()).isNull();
        assertThat(tree.last()).isNull();
        return;
      }
      assertThat(tree.first()).isEqualTo(model.get(0));
      assertThat(tree.firstOrder()).isEqualTo(orderOf(model.get(0)));
      assertThat(tree.last()).isEqualTo(model.get(size - 1));
      int to = random.nextInt(size) + 1;
      int from = random.nextInt(to);
      seen.clear();
      tree.visitReversed(from, to, (order, e) -> seen.add(e));
      Collections.reverse(seen);
      assertThat(seen).isEqualTo(model.subList(from, to));
      seen.clear();
      assertThat(tree.visit(from, to, (order, e) -> !seen.add(e))).isFalse();
      assertThat(seen).containsExactly(model.get(from));
      int pivot = model.get(from);
      assertThat(tree.countWhile((order, e) -> e < pivot)).isEqualTo(from);
      assertThat(tree.countBelow(orderOf(pivot)))
          .isEqualTo(model.stream().filter(e -> orderOf(e) < orderOf(pivot)).count());
    }
  }

  @Property(seed = "7", tries = 25)
  void behavesLikeASortedListAcrossForks(@ForAll long seed) {
    Random random = new Random(seed);
    List<Pair> pairs = new ArrayList<>();
    pairs.add(new Pair(new RankedTree<>(Comparator.<Integer>naturalOrder()), new ArrayList<>()));
    for (int round = 0; round < 30; round++) {
      Pair pair = pairs.get(random.nextInt(pairs.size()));
      List<Integer> model = pair.model();
      int kind = random.nextInt(8);
      for (int left = random.nextInt(random.nextBoolean() ? 40 : 6000); left > 0; left--) {
        switch (model.isEmpty() ? 0 : kind) {
          case 0, 1 -> pair.add(random.nextInt(-10_000, 10_000));
          case 2 -> pair.add(model.get(model.size() - 1) + 1);
          case 3 -> pair.add(model.get(0) - 1);
          case 4 -> pair.remove(random.nextInt(-10_000, 10_000));
          case 5 -> pair.removeAt(random.nextInt(model.size()));
          case 6 -> pair.removeAt(model.size() - 1);
          default -> assertThat(pair.tree().removeAt(0)).isEqualTo(model.remove(0));
        }
      }
      if (random.nextInt(10) == 0) {
        pairs.add(new Pair(pair.tree().fork(), new ArrayList<>(model)));
      }
      pairs.forEach(each -> each.check(random));
    }
  }

  @Example
  void aQueueFillsItsNodesAndGivesThemBack() {
    RankedTree<Integer> tree = new RankedTree<>((unusedLeft, unusedRight) -> 0);
    for (int element = 0; element < 100_000; element++) {
      tree.add(element / 1000, element);
    }
    assertThat(tree.heapBytes()).isLessThan(100_000 * 14);
    for (int element = 0; element < 100_000; element++) {
      assertThat(tree.removeAt(0)).isEqualTo(element);
    }
    assertThat(tree.first()).isNull();
    assertThat(tree.heapBytes()).isLessThan(1000);
  }
}
