package dev.millrace.broker.internal.disk.blocks;

import static java.util.Objects.requireNonNull;

import dev.millrace.broker.internal.block.BlockAddress;
import dev.millrace.broker.internal.block.BlockStore;
import dev.millrace.broker.internal.disk.Disk;
import dev.millrace.broker.internal.thread.Vitals;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Set;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/**
 * Blocks in append-only files beside a journal's snapshots. It makes no file and starts no thread
 * until it gets a block. Any thread may call, unless a method says otherwise.
 *
 * <p>A file can go only once no snapshot that may be loaded names it, so files are freed by
 * snapshots: see {@link BlockCensus}. Blocks that were written after the last snapshot are of no
 * use after a restart, because replaying the journal makes their data again.
 */
public final class BlockFiles implements BlockStore, Closeable {
  private static final long MAX_BUFFER_BYTES = 16 << 20;

  final BlockDirectory directory;
  final BlockAppender appender;
  final BlockReader reader;

  private final BlockCache cache;
  private final BlockCollector collector;
  private final AtomicLong appendedBytes = new AtomicLong();
  private volatile long releasedBytesAtCommit;

  /** Only the census that began last may free files. */
  private volatile @Nullable BlockCensus latest;

  /**
   * Touches nothing yet. The directory must exist by the first load.
   *
   * @param heapBytes the broker's heap, of which the buffers take a small part
   */
  public BlockFiles(Disk disk, Path path, Vitals vitals, long heapBytes) {
    long bufferBytes = Math.min(MAX_BUFFER_BYTES, heapBytes / 32);
    directory = new BlockDirectory(disk, path);
    appender = new BlockAppender(directory, vitals, bufferBytes);
    reader = new BlockReader(directory, appender);
    cache = new BlockCache(reader, bufferBytes / 2);
    collector = new BlockCollector(directory, appender, reader);
  }

  /**
   * Comes before the state is rebuilt. Commit the census once the snapshot has been read whole, or
   * if there is none, and before any record is replayed. Only the engine's holder may call.
   */
  public BlockCensus beginLoad() throws IOException {
    collector.forgetUnused();
    directory.scan();
    return begin(Set.of(), appendedBytes.get());
  }

  /**
   * Comes as the state is frozen for a snapshot. Only the engine's holder may call.
   *
   * @param liveBytes what the state has in blocks
   */
  public BlockCensus beginSnapshot(long liveBytes) {
    return begin(collector.sparseFiles(), releasedBytes(liveBytes));
  }

  /** About what a snapshot would free now. It is cheap. */
  public long reclaimableBytes(long liveBytes) {
    long droppedBytes = releasedBytes(liveBytes) - releasedBytesAtCommit;
    return Math.max(0, droppedBytes) + collector.sparseWasteBytes();
  }

  /** Whether a snapshot of this size would free enough to pay. It is cheap. */
  public boolean wantsSnapshot(long liveBytes, long snapshotBytes) {
    long worthBytes = Math.max(BlockCollector.MIN_GAIN_BYTES, snapshotBytes / 2);
    return collector.sparseWasteBytes() > worthBytes
        || reclaimableBytes(liveBytes) > Math.max(worthBytes, liveBytes / 4);
  }

  @Override
  public BlockAddress append(byte[] bytes, int offset, int length) {
    BlockAddress address = appender.append(bytes, offset, length);
    appendedBytes.addAndGet(length);
    return address;
  }

  @Override
  public byte[] read(BlockAddress address) {
    return cache.read(address);
  }

  @Override
  public void readAhead(BlockAddress address) {
    cache.readAhead(address);
  }

  @Override
  public void adopt(BlockAddress address) {
    BlockCensus load = requireNonNull(latest);
    Long size = load.sizes.get(address.file());
    if (size == null) {
      throw reader.damage(address, "is missing, because that file is", null);
    }
    if (size < (long) address.offset() + address.length()) {
      throw reader.damage(address, "is missing, because that file is cut short", null);
    }
    load.count(address);
    appendedBytes.addAndGet(address.length());
  }

  @Override
  public Runnable pin() {
    return collector.pin();
  }

  @Override
  public boolean isCongested() {
    return appender.isCongested();
  }

  @Override
  public boolean isFailing() {
    return appender.isFailing();
  }

  @Override
  public long heapBytes() {
    return appender.heapBytes() + cache.heapBytes();
  }

  @Override
  public long fileBytes() {
    return directory.totalBytes();
  }

  @Override
  public void close() {
    cache.close();
    appender.close();
    reader.closeFiles(file -> true);
  }

  /** All that values have let go of: what they were given, less what they still have. */
  long releasedBytes(long liveBytes) {
    return appendedBytes.get() - liveBytes;
  }

  @SuppressWarnings("ReferenceEquality")
  synchronized void commit(BlockCensus census) {
    if (census == latest) {
      releasedBytesAtCommit = census.releasedBytes;
      collector.collect(census.sizes, census.namedBytes);
      if (census.namedBytes.isEmpty()) {
        cache.clear();
      }
    }
  }

  private BlockCensus begin(Set<Integer> sparse, long releasedBytes) {
    BlockCensus census = new BlockCensus(this, sparse, releasedBytes);
    latest = census;
    return census;
  }
}
