package dev.millrace.broker.internal.jobs;

import dev.millrace.broker.internal.block.Block;
import dev.millrace.broker.internal.block.BlockStore;
import dev.millrace.broker.internal.bytes.ByteHash;
import dev.millrace.broker.internal.bytes.Bytes;
import dev.millrace.broker.internal.bytes.Heap;
import dev.millrace.broker.internal.effect.EffectReader;
import dev.millrace.broker.internal.effect.EffectSink;
import dev.millrace.broker.internal.effect.EffectWriter;
import java.util.Arrays;
import java.util.List;

/**
 * Up to 64 jobs in one block, each in its <em>slot</em>. Every job is a part of the block with a
 * checksum of its own, so it can be read alone. A run never changes, and forks share it.
 */
final class JobRun {
  static final int MAX_JOBS = Long.SIZE;

  /** A larger block is only read in parts, since it would crowd the cache. */
  private static final int MAX_WHOLE_BYTES = 256 << 10;

  /** With its share of a tree. */
  private static final int OBJECT_BYTES = Heap.objectBytes(32 + 14);

  /** A bit for each slot whose job is still here. */
  final long liveSlots;

  /** The length of each part, and then the block's handle. */
  private final byte[] home;

  private final int salt;
  private final int liveBytes;

  /** Where a job lies in the block. */
  private record Part(int offset, int length) {}

  private JobRun(byte[] home, int salt, long liveSlots, int liveBytes) {
    this.home = home;
    this.salt = salt;
    this.liveSlots = liveSlots;
    this.liveBytes = liveBytes;
  }

  /** Writes the jobs to a new block. The scratch buffer is left empty. */
  static JobRun write(List<Job> jobs, BlockStore store, EffectWriter scratch) {
    byte[] sample = jobs.get(0).packed;
    int salt = ByteHash.of(jobs.size(), sample, 0, jobs.get(0).payloadOffset);
    if (jobs.size() == 1 && sample.length > MAX_WHOLE_BYTES) {
      return writeLarge(jobs.get(0), store, salt);
    }
    EffectWriter lengths = new EffectWriter();
    EffectSink sink = scratch::putLong;
    for (Job job : jobs) {
      int offset = scratch.length();
      JobImage.write(job.stored(), sink);
      byte[] seal = Block.sealOfPart(scratch.buffer(), offset, scratch.length() - offset, salt);
      scratch.putEffects(seal, 0, seal.length);
      lengths.putLong(scratch.length() - offset);
    }
    Block block = store.write(scratch.buffer(), scratch.length());
    scratch.dropFirst(scratch.length());
    long allSlots = -1L >>> (MAX_JOBS - jobs.size());
    return new JobRun(homeOf(lengths.toBytes(), block), salt, allSlots, block.length());
  }

  /** A job spills when the heap is full, and may then find no room for a copy of itself. */
  private static JobRun writeLarge(Job job, BlockStore store, int salt) {
    byte[][] image = JobImage.piecesOf(job);
    byte[][] sealed = Arrays.copyOf(image, image.length + 1);
    sealed[image.length] = Block.sealOfPieces(salt, image);
    Block block = new Block(store, store.append(sealed));
    byte[] lengths = new EffectWriter().putLong(block.length()).toBytes();
    return new JobRun(homeOf(lengths, block), salt, 1, block.length());
  }

  /** Writes what the heap holds of it, and names its block. */
  void describe(EffectWriter out, BlockStore store) {
    out.putBlock(Block.endOf(home, store)).putBytes(home, 0, home.length - Block.HANDLE_BYTES);
    out.putLong(salt).putLong(liveSlots).putLong(liveBytes);
  }

  /** Reads the rest of what {@link #describe} wrote, after the block. */
  static JobRun read(Block block, EffectReader in) {
    return new JobRun(homeOf(in.getBytes(), block), in.getInt(), in.getLong(), in.getInt());
  }

  long heapBytes() {
    return OBJECT_BYTES + Bytes.heapBytes(home.length);
  }

  int diskBytes() {
    return Block.lengthAtEndOf(home);
  }

  boolean isLive(int slot) {
    return (liveSlots & (1L << slot)) != 0;
  }

  /** Whether most of its block belongs to jobs that have left. */
  boolean isSparse() {
    return liveBytes < diskBytes() / 2;
  }

  JobRun without(int slot) {
    return new JobRun(home, salt, liveSlots & ~(1L << slot), liveBytes - partOf(slot).length);
  }

  /**
   * Reads one job.
   *
   * @param withOthers whether the others will follow, so that it pays to have the block in the
   *     cache
   */
  Job job(int slot, BlockStore store, boolean withOthers) {
    Block block = Block.endOf(home, store);
    Part part = partOf(slot);
    int length = part.length - Block.SEAL_BYTES;
    return JobImage.read(
        withOthers && diskBytes() <= MAX_WHOLE_BYTES
            ? new EffectReader(block.read(), part.offset, part.offset + length)
            : new EffectReader(block.readPart(part.offset, part.length, salt), length));
  }

  /** Prepares for {@link #job}, and says whether that covers the whole run. */
  boolean readAhead(int slot, BlockStore store, boolean withOthers) {
    Block block = Block.endOf(home, store);
    if (withOthers && diskBytes() <= MAX_WHOLE_BYTES) {
      block.readAhead();
      return true;
    }
    Part part = partOf(slot);
    block.readPartAhead(part.offset, part.length, salt);
    return false;
  }

  private Part partOf(int slot) {
    EffectReader lengths = new EffectReader(home, home.length);
    int offset = 0;
    for (int passed = 0; passed < slot; passed++) {
      offset += lengths.getInt();
    }
    return new Part(offset, lengths.getInt());
  }

  private static byte[] homeOf(byte[] lengths, Block block) {
    byte[] home = Arrays.copyOf(lengths, lengths.length + Block.HANDLE_BYTES);
    Block.endOf(home, block.store()).moveTo(block.address());
    return home;
  }
}
