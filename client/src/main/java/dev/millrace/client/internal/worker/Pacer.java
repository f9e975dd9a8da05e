package dev.millrace.client.internal.worker;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import java.time.Duration;

/**
 * Decides whether a worker that keeps up with a busy queue pauses between its commands.
 *
 * <p>Such a worker takes and acknowledges a few jobs at a time, and each command costs a force of
 * the broker's log, behind which the producers wait. Pausing makes the batches larger, but slows
 * any caller that waits for a job's end. Nothing tells the two cases apart, so the pacer tries both
 * ways, and pauses only while clearly more jobs flow that way.
 *
 * <p>Only the fetcher may call, unless a method says otherwise.
 */
final class Pacer {
  static final Duration PAUSE = Duration.ofMillis(2);

  private static final long WINDOW_NANOS = MILLISECONDS.toNanos(50);

  /** Below two jobs in each pause, there is nothing to gain. */
  private static final double MIN_JOBS_PER_NANO = 2.0 / (double) PAUSE.toNanos();

  private static final double MIN_GAIN = 1.1;

  /** A choice that keeps proving right is tried against the other ever less often. */
  private static final int MAX_WINDOWS_BETWEEN_TRIALS = 128;

  private volatile boolean pausing;

  /** The way that has done better, and the way of this window. They differ during a trial. */
  private boolean chosePauses;

  private boolean windowPauses;
  private double chosenRate;
  private int windowsBetweenTrials = 1;
  private int windowsLeft = 1;
  private long windowStartNanos;
  private long jobs;

  Pacer(long nowNanos) {
    windowStartNanos = nowNanos;
  }

  /**
   * Notes a take.
   *
   * @param isFull whether it brought all that it asked for, so that more jobs may be waiting
   */
  void record(int taken, boolean isFull, long nowNanos) {
    jobs += taken;
    if (nowNanos - windowStartNanos >= WINDOW_NANOS) {
      endWindow((double) jobs / (double) (nowNanos - windowStartNanos));
      windowStartNanos = nowNanos;
      jobs = 0;
    }
    pausing = windowPauses && !isFull;
  }

  /** Any thread may call. */
  boolean isPausing() {
    return pausing;
  }

  private void endWindow(double rate) {
    if (windowPauses != chosePauses) {
      choose(windowPauses ? rate > chosenRate * MIN_GAIN : chosenRate > rate * MIN_GAIN);
    } else if (rate < MIN_JOBS_PER_NANO) {
      choose(false);
    } else {
      // One window that a pause of the JVM has spoilt must not decide.
      chosenRate = windowsLeft == windowsBetweenTrials ? rate : (chosenRate + rate) / 2;
      windowPauses = --windowsLeft == 0 ? !chosePauses : chosePauses;
    }
  }

  private void choose(boolean pauses) {
    boolean confirmed = windowPauses != chosePauses && pauses == chosePauses;
    if (confirmed) {
      windowsBetweenTrials = Math.min(2 * windowsBetweenTrials, MAX_WINDOWS_BETWEEN_TRIALS);
    } else if (pauses != chosePauses) {
      windowsBetweenTrials = 1;
    }
    chosePauses = pauses;
    windowPauses = pauses;
    windowsLeft = windowsBetweenTrials;
  }
}
