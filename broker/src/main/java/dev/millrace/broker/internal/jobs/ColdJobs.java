package dev.millrace.broker.internal.jobs;

import static java.util.Objects.requireNonNull;

import dev.millrace.broker.internal.block.Block;
import dev.millrace.broker.internal.block.BlockStore;
import dev.millrace.broker.internal.block.DamagedBlockException;
import dev.millrace.broker.internal.bytes.ByteHash;
import dev.millrace.broker.internal.collection.RankedTree;
import dev.millrace.broker.internal.collection.RowTree;
import dev.millrace.broker.internal.effect.EffectReader;
import dev.millrace.broker.internal.effect.EffectSink;
import dev.millrace.broker.internal.effect.EffectWriter;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A queue's jobs on disk, and an index of their ids. It knows nothing of their order, which the
 * {@link JobIndex} of each state keeps.
 *
 * <p>The jobs lie in numbered {@linkplain JobRun runs}. A job's <em>locator</em> is 64 times its
 * run's number, plus its slot. A job that is read is a copy that bears its locator, and stays here
 * until it is removed.
 */
final class ColdJobs {
  private static final int LOCATOR = 1;
  private static final int MAX_AHEAD_JOBS = 1024;
  private static final int MAX_AHEAD_BYTES = 1 << 20;

  /** After this many reads of neighbouring slots, the rest of the run is likely to be read too. */
  private static final int SEQUENCE_READS = 2;

  final BlockStore store;

  /** Rows of an id's hash and its job's locator. Only a hash that matches costs a read. */
  final RowTree ids;

  final Reader reader = new Reader();
  private final long seed;

  /** By number. */
  private final RankedTree<JobRun> runs;

  private long lastNumber;
  private long runBytes;
  private long diskBytes;
  private long numberReadAhead;

  /** Reads jobs for one thread: singly, or by whole runs once they are asked for in sequence. */
  final class Reader {
    private long lastLocator;
    private int sequence;

    Job read(long locator) {
      if (Math.abs(locator - lastLocator) == 1) {
        sequence = Math.min(sequence + 1, SEQUENCE_READS);
      } else if (locator != lastLocator) {
        // The runs of a sequence need not have neighbouring numbers.
        sequence = isInSequence() && slotOf(locator) == 0 ? sequence : 0;
      }
      lastLocator = locator;
      return job(runs.get(rankOf(locator)), locator, isInSequence());
    }

    /** As {@link #read}, but damage to the other jobs of its run does not matter. */
    Job readDespiteOthers(long locator) {
      try {
        return read(locator);
      } catch (DamagedBlockException e) {
        return job(runs.get(rankOf(locator)), locator, false);
      }
    }

    boolean isInSequence() {
      return sequence == SEQUENCE_READS;
    }
  }

  ColdJobs(BlockStore store, long seed) {
    this.store = store;
    this.seed = seed;
    ids = new RowTree(2);
    runs = new RankedTree<>((unusedFirst, unusedSecond) -> 0);
  }

  /** Forks the original. */
  ColdJobs(ColdJobs original) {
    store = original.store;
    seed = original.seed;
    ids = original.ids.fork();
    runs = original.runs.fork();
    lastNumber = original.lastNumber;
    runBytes = original.runBytes;
    diskBytes = original.diskBytes;
  }

  boolean isEmpty() {
    return runs.isEmpty();
  }

  long heapBytes() {
    return ids.heapBytes() + runBytes;
  }

  long diskBytes() {
    return diskBytes;
  }

  @Nullable Job find(byte[] id) {
    int hash = hashOf(id);
    for (int rank = ids.countBelow(hash, 0);
        rank < ids.size() && ids.get(rank, 0) == hash;
        rank++) {
      Job job = reader.read(ids.get(rank, LOCATOR));
      if (Arrays.equals(job.key(), id)) {
        return job;
      }
    }
    return null;
  }

  /** Writes a run, and gives the locator of its first job. Those of the others count on from it. */
  long add(List<Job> jobs, EffectWriter scratch) {
    put(lastNumber + 1, JobRun.write(jobs, store, scratch));
    long first = lastNumber * JobRun.MAX_JOBS;
    for (int slot = 0; slot < jobs.size(); slot++) {
      ids.add(hashOf(jobs.get(slot).key()), first + slot);
    }
    return first;
  }

  /** Removes a job that was read from here, and says whether it had not gone already. */
  boolean remove(Job job) {
    int rank = rankOf(job.locator);
    if (rank < 0) {
      return false;
    }
    JobRun run = runs.get(rank);
    if (!run.isLive(slotOf(job.locator))) {
      return false;
    }
    ids.remove(hashOf(job.key()), job.locator);
    runs.removeAt(rank);
    JobRun rest = run.without(slotOf(job.locator));
    if (rest.liveSlots != 0) {
      runs.add(numberOf(job.locator), rest);
    } else {
      runBytes -= run.heapBytes();
      diskBytes -= run.diskBytes();
    }
    return true;
  }

  /**
   * The jobs that are left in the run of this locator, if they pin much more disk than they need.
   */
  List<Job> restIfSparse(long locator) {
    int rank = rankOf(locator);
    JobRun run = rank < 0 ? null : runs.get(rank);
    if (run == null || !run.isSparse()) {
      return List.of();
    }
    List<Job> rest = new ArrayList<>(Long.bitCount(run.liveSlots));
    for (int slot = 0; slot < JobRun.MAX_JOBS; slot++) {
      if (run.isLive(slot)) {
        rest.add(job(run, locator - slotOf(locator) + slot, true));
      }
    }
    return rest;
  }

  /** How many jobs ahead of those in use it pays to read. */
  int aheadCount() {
    long fitting = (long) MAX_AHEAD_BYTES * ids.size() / Math.max(1, diskBytes);
    return (int) Math.max(1, Math.min(fitting, MAX_AHEAD_JOBS));
  }

  /** Says that a job will soon be read, and which will be read after it. */
  void readAhead(long locator, long nextLocator) {
    if (numberOf(locator) != numberReadAhead
        && runs.get(rankOf(locator))
            .readAhead(slotOf(locator), store, nextLocator == locator + 1)) {
      numberReadAhead = numberOf(locator);
    }
  }

  /** Describes the runs for a local snapshot, which must come before all {@link #ids}. */
  void describeRuns(EffectSink out) {
    runs.visit(
        0,
        runs.size(),
        (number, run) -> {
          run.describe(out.begin(QueueEffect.COLD_RUN).putLong(seed).putLong(number), store);
          return true;
        });
  }

  /** Replays one run, and gives the jobs that it has joined, which are new for the first. */
  static ColdJobs replayRun(@Nullable ColdJobs known, EffectReader in) {
    long seed = in.getLong();
    long number = in.getLong();
    Block block = in.getBlock();
    ColdJobs jobs = known == null ? new ColdJobs(block.store(), seed) : known;
    jobs.put(number, JobRun.read(block, in));
    return jobs;
  }

  private void put(long number, JobRun run) {
    lastNumber = number;
    runs.add(number, run);
    runBytes += run.heapBytes();
    diskBytes += run.diskBytes();
  }

  private Job job(JobRun run, long locator, boolean withOthers) {
    Job job = run.job(slotOf(locator), store, withOthers);
    job.locator = locator;
    return job;
  }

  /** The rank of a locator's run, or -1 if that has gone. */
  private int rankOf(long locator) {
    return runs.isEmpty() ? -1 : runs.rankOf(numberOf(locator), requireNonNull(runs.first()));
  }

  private int hashOf(byte[] id) {
    return ByteHash.of(seed, id, 0, id.length);
  }

  private static long numberOf(long locator) {
    return locator / JobRun.MAX_JOBS;
  }

  private static int slotOf(long locator) {
    return (int) (locator % JobRun.MAX_JOBS);
  }
}
