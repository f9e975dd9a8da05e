package dev.millrace.broker.internal.collection;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import dev.millrace.broker.internal.effect.EffectReader;
import dev.millrace.broker.internal.effect.EffectWriter;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Random;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import org.junit.jupiter.api.Test;

class RowTreeTest {
  private static final int COLUMNS = 4;
  private static final Comparator<long[]> BY_KEY =
      Comparator.<long[]>comparingLong(row -> row[0]).thenComparingLong(row -> row[1]);

  @Property(tries = 4, seed = "1")
  void itAgreesWithASortedListThroughForksAndSnapshots(@ForAll long seed) {
    Random random = new Random(seed);
    RowTree tree = new RowTree(COLUMNS);
    List<long[]> model = new ArrayList<>();
    // The tree grows to three levels, shrinks, grows again and is emptied.
    for (int size : new int[] {14_000, 500, 3000, 0}) {
      RowTree fork = tree.fork();
      List<long[]> forked = List.copyOf(model);
      int shift = random.nextInt(Long.SIZE);
      boolean fromFront = random.nextBoolean();
      while (model.size() != size) {
        if (model.isEmpty() || (model.size() < size) == (random.nextInt(5) > 0)) {
          long[] row = {
            random.nextLong() >> shift, random.nextInt(), 7, random.nextLong() >> shift
          };
          int rank = ~Collections.binarySearch(model, row, BY_KEY);
          assertThat(tree.countBelow(row[0], row[1])).isEqualTo(rank);
          tree.add(row);
          model.add(rank, row);
        } else {
          int rank = fromFront ? 0 : random.nextInt(model.size());
          long[] row = model.remove(rank);
          assertThat(tree.remove(row[0], row[1])).isEqualTo(rank);
        }
      }
      assertHolds(tree, model);
      assertHolds(fork, forked);
      tree = size == 500 ? tree : reloaded(tree);
    }
    assertThat(tree.heapBytes()).isEqualTo(new RowTree(COLUMNS).heapBytes());
  }

  @Test
  void rowsThatCountUpTakeFewBytes() {
    RowTree tree = new RowTree(COLUMNS);
    for (long i = 0; i < 20_000; i++) {
      tree.add(3, Long.MAX_VALUE - i, 1_900_000_000_000L + i, i);
    }
    assertThat(tree.heapBytes() / tree.size()).isLessThan(5);
    assertThatIllegalStateException().isThrownBy(() -> tree.remove(3, 0));
  }

  private static RowTree reloaded(RowTree tree) {
    EffectWriter out = new EffectWriter();
    tree.write(() -> out);
    RowTree copy = new RowTree(COLUMNS);
    for (EffectReader in = new EffectReader(out.buffer(), out.length()); in.hasMore(); ) {
      copy.read(in);
    }
    return copy;
  }

  private static void assertHolds(RowTree tree, List<long[]> model) {
    long[][] rows = new long[tree.size()][COLUMNS];
    for (int i = 0; i < rows.length; i++) {
      int rank = i;
      Arrays.setAll(rows[rank], column -> tree.get(rank, column));
    }
    assertThat(rows).isDeepEqualTo(model.toArray(long[][]::new));
  }
}
