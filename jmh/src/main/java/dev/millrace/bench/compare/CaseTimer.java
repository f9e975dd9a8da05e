package dev.millrace.bench.compare;

import dev.millrace.bench.compare.SweepCase.Pick;
import dev.millrace.bench.compare.SweepReport.Timing;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;

/** Times a case in batches, on lanes that take turns. */
final class CaseTimer {
  private static final int MAX_DEPTH = 100;
  private static final long BATCH_NANOS = 2_000_000;
  private static final long TURN_NANOS = 2_000_000;
  private static final int PROBES = 5;
  private static final int WARMING_TURNS = 20;
  private static final long MAX_WARMING_NANOS = 1_000_000_000;

  private final SplittableRandom random = new SplittableRandom(1);
  private long serial;

  /** How many runs make a batch, and about how long Redis takes for one run alone. */
  record Plan(SweepCase sweepCase, int depth, long runNanos) {}

  private static final class Tally {
    final List<Long> batchNanos = new ArrayList<>();
    long cpuNanos;

    Timing perRun(int depth) {
      double[] sorted = batchNanos.stream().mapToDouble(Long::doubleValue).sorted().toArray();
      return new Timing(
          Results.median(sorted) / 1e3 / depth, (double) cpuNanos / 1e3 / depth / sorted.length);
    }
  }

  Pick pick(int index) {
    return new Pick(index, serial++);
  }

  /** Chooses the depth for every lane, by a few round trips to Redis. */
  Plan plan(SweepCase sweepCase, Lane redis) throws IOException {
    redis.begin(sweepCase);
    long least = Long.MAX_VALUE;
    long cpuBefore = redis.cpuNanos();
    long cpuNanos = 0;
    int probes = 0;
    for (; probes < PROBES && cpuNanos < PROBES * BATCH_NANOS; probes++) {
      least = Math.min(least, batchNanos(redis, sweepCase, 1));
      cpuNanos = redis.cpuNanos() - cpuBefore;
    }
    // On a shared machine, every probe may have waited for a core.
    least = Math.max(1, Math.min(least, cpuNanos / probes));
    return new Plan(sweepCase, (int) Math.max(1, Math.min(MAX_DEPTH, BATCH_NANOS / least)), least);
  }

  /**
   * The median batch's wall time, and the mean CPU time. A slow case gets fewer turns, but always
   * one.
   */
  Map<Lane, Timing> time(Plan plan, List<Lane> lanes, int turns) throws IOException {
    Map<Lane, Tally> tallies = new HashMap<>();
    for (Lane lane : lanes) {
      lane.begin(plan.sweepCase);
    }
    long affordable = Math.max(1, Math.min(turns, 2 * TURN_NANOS * turns / plan.runNanos));
    for (int turn = 0; turn < affordable; turn++) {
      for (Lane lane : lanes) {
        takeTurn(lane, plan, tallies.computeIfAbsent(lane, unused -> new Tally()));
      }
    }
    Map<Lane, Timing> timings = new HashMap<>();
    tallies.forEach((lane, tally) -> timings.put(lane, tally.perRun(plan.depth)));
    return timings;
  }

  /** Has all the lanes take turns, untimed, until their JIT compilers rest or time is up. */
  void warmUp(Plan plan, List<Lane> lanes) throws IOException {
    long end = System.nanoTime() + MAX_WARMING_NANOS;
    long before;
    do {
      before = compilerNanos(lanes);
      time(plan, lanes, WARMING_TURNS);
    } while (compilerNanos(lanes) - before > TURN_NANOS && System.nanoTime() < end);
  }

  private static long compilerNanos(List<Lane> lanes) throws IOException {
    long nanos = 0;
    for (Lane lane : lanes) {
      nanos += lane.compilerNanos();
    }
    return nanos;
  }

  private void takeTurn(Lane lane, Plan plan, Tally tally) throws IOException {
    tally.cpuNanos -= lane.cpuNanos();
    long end = System.nanoTime() + TURN_NANOS;
    do {
      tally.batchNanos.add(batchNanos(lane, plan.sweepCase, plan.depth));
    } while (System.nanoTime() < end);
    tally.cpuNanos += lane.cpuNanos();
  }

  private long batchNanos(Lane lane, SweepCase sweepCase, int depth) throws IOException {
    List<Pick> picks = new ArrayList<>();
    while (picks.size() < depth) {
      picks.add(pick(random.nextInt(sweepCase.size)));
    }
    Lane.Batch batch = lane.prepare(sweepCase, picks);
    long start = System.nanoTime();
    batch.run();
    return System.nanoTime() - start;
  }
}
