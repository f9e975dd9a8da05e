package dev.millrace.client.internal.worker;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import org.junit.jupiter.api.Test;

class PacerTest {
  private static final long STEP_NANOS = Duration.ofMillis(10).toNanos();

  private final Pacer pacer = new Pacer(0);
  private long nowNanos;

  @Test
  void itPausesWhileThatLetsMoreJobsThrough() {
    assertThat(shareOfPauses(100, 150, false)).isGreaterThan(0.95);
  }

  @Test
  void itHardlyPausesForCallersThatWaitForTheirJobs() {
    assertThat(shareOfPauses(100, 20, false)).isLessThan(0.02);
  }

  @Test
  void itHardlyPausesWhenNothingIsGained() {
    assertThat(shareOfPauses(100, 105, false)).isLessThan(0.02);
  }

  @Test
  void itNeverPausesOnAQuietQueueOrWithABacklog() {
    assertThat(shareOfPauses(5, 50, false)).isZero();
    assertThat(shareOfPauses(100, 150, true)).isZero();
  }

  @Test
  void itFollowsALoadThatChanges() {
    assertThat(shareOfPauses(100, 150, false)).isGreaterThan(0.95);
    assertThat(shareOfPauses(100, 20, false)).isLessThan(0.15);
    assertThat(shareOfPauses(100, 150, false)).isGreaterThan(0.85);
  }

  /** Runs a minute, with so many jobs in each 10 ms without pauses and with them. */
  private double shareOfPauses(int promptJobs, int pacedJobs, boolean isFull) {
    int paused = 0;
    for (int step = 0; step < 6000; step++) {
      nowNanos += STEP_NANOS;
      paused += pacer.isPausing() ? 1 : 0;
      pacer.record(pacer.isPausing() ? pacedJobs : promptJobs, isFull, nowNanos);
    }
    return paused / 6000.0;
  }
}
