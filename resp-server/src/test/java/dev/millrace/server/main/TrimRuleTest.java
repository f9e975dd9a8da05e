package dev.millrace.server.main;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class TrimRuleTest {
  private static final List<Integer> ONCE = List.of(TrimRule.QUIET_LOOKS);

  private final TrimRule rule = new TrimRule();

  /** Takes ten looks at a server that stays as it is, and gives those at which a trim is due. */
  private List<Integer> rest(long collections, long heapMegabytes, long dataMegabytes) {
    return IntStream.range(0, 10)
        .filter(look -> rule.isDue(collections, heapMegabytes << 20, dataMegabytes << 20))
        .boxed()
        .toList();
  }

  @Test
  void aServerThatHasDoneLittleIsLeftAlone() {
    assertThat(rest(1, 376, 0)).isEmpty();
  }

  @Test
  void aBusyServerIsLeftAlone() {
    for (int look = 0; look < 10; look++) {
      assertThat(rule.isDue(100 + look, 1L << 30, 0)).isFalse();
    }
  }

  @Test
  void eachBurstIsFollowedByOneTrim() {
    assertThat(rest(50, 1000, 1)).isEqualTo(ONCE);
    assertThat(rest(51, 40, 1)).isEmpty();
    assertThat(rest(90, 500, 1)).isEqualTo(ONCE);
  }

  @Test
  void aHeapThatCannotShrinkIsNotCollectedAgainAndAgain() {
    assertThat(rest(50, 1000, 1)).isEqualTo(ONCE);
    assertThat(rest(51, 1000, 1)).isEmpty();
    assertThat(rest(90, 1000, 1)).isEmpty();
  }

  @Test
  void dataThatIsDeletedWithoutACollectionCounts() {
    assertThat(rest(50, 1000, 300)).isEqualTo(ONCE);
    assertThat(rest(50, 1000, 1)).containsExactly(0);
  }
}
