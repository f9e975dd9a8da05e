package dev.millrace.client.internal.worker;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

/** How many jobs a worker should hold beyond those it is running. Its pool's lock guards it. */
final class Prefetch {
  private static final double HORIZON_NANOS = MILLISECONDS.toNanos(10);
  private static final double MAX_BYTES = 16 << 20;
  private static final double SMOOTHING = 1.0 / 16;

  private final int concurrency;
  private final int maxJobs;
  private double nanosPerJob;
  private double bytesPerJob;
  private int jobs;

  Prefetch(int concurrency, int maxJobs) {
    this.concurrency = concurrency;
    this.maxJobs = maxJobs;
  }

  int jobs() {
    return jobs;
  }

  /**
   * Takes in the cost of a finished batch. The prefetch grows by no more than the number of jobs in
   * it, so a new worker takes nothing ahead until it has timed its handler.
   */
  void record(int count, long nanos, long bytes) {
    nanosPerJob += ((double) nanos / count - nanosPerJob) * (jobs == 0 ? 1 : SMOOTHING);
    bytesPerJob += ((double) bytes / count - bytesPerJob) * SMOOTHING;
    double wanted =
        Math.min(HORIZON_NANOS * concurrency / (nanosPerJob + 1), MAX_BYTES / (bytesPerJob + 1));
    jobs = (int) Math.min(wanted, (double) Math.min((long) jobs + count, maxJobs));
  }

  void reset() {
    jobs = 0;
  }
}
