package dev.millrace.broker.internal.disk.blocks;

import static java.util.Objects.requireNonNull;

import dev.millrace.broker.internal.block.BlockAddress;
import dev.millrace.broker.internal.block.BlockStore;
import dev.millrace.broker.internal.disk.BlockUsage;
import dev.millrace.broker.internal.disk.DiskReserve;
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
  final BlockCollector collector;
  private final AtomicLong appendedBytes = new AtomicLong();
  private volatile long releasedBytesAtCommit;
  private volatile SparseFiles sparse = SparseFiles.NONE;

  /** Only the census that began last may free files. */
  private volatile @Nullable BlockCensus latest;

  /**
   * Touches nothing yet. The directory must exist by the first load.
   *
   * @param heapBytes the broker's heap, of which the buffers take a small part
   */
  public BlockFiles(DiskReserve space, Path path, Vitals vitals, long heapBytes) {
    long bufferBytes = Math.min(MAX_BUFFER_BYTES, heapBytes / 32);
    directory = new BlockDirectory(space, path);
    appender = new BlockAppender(directory, vitals, bufferBytes);
    reader = new BlockReader(directory, appender);
    cache = new BlockCache(reader, bufferBytes / 2);
    collector = new BlockCollector(directory, appender, reader);
  }

  /** Whether a directory has any block file. */
  public static boolean existIn(Path path) throws IOException {
    return !BlockDirectory.list(path).isEmpty();
  }

  /**
   * Comes before the state is rebuilt. Commit the census once the snapshot has been read whole and
   * is known to be the one that counts, or if there is none. Only the engine's holder may call.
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
    return begin(sparse.plan(directory.space).files(), releasedBytes(liveBytes));
  }

  /**
   * Moves in the block files that have come to another directory with another replica's snapshot. A
   * load of that snapshot must follow. After a crash it can be done again.
   */
  public void takeFrom(Path other) throws IOException {
    collector.forgetUnused();
    Set<Integer> files = BlockDirectory.list(other).keySet();
    for (int file : files) {
      Path source = other.resolve(pathOf(file).getFileName());
      directory.disk.rename(source, pathOf(file));
      // Renaming does nothing if both names are links to one file.
      directory.disk.delete(source);
    }
    directory.disk.forceDirectory(directory.path);
    reader.closeFiles(files::contains);
  }

  /** Where the file with this id is, or would be. */
  public Path pathOf(int file) {
    return directory.pathOf(file);
  }

  /** Reads a block past the cache, and throws if it is damaged. */
  public void verify(BlockAddress address) {
    reader.read(address);
  }

  /** The figures for the reserve of disk space. */
  public BlockUsage usage(long liveBytes) {
    return new BlockUsage(
        directory.totalBytes(),
        appender.unwrittenBytes(),
        directory.largestBytes(),
        droppedBytes(liveBytes) + sparse.plan(directory.space).gainBytes());
  }

  /** Whether a snapshot of this size would free enough to pay. It is cheap. */
  public boolean wantsSnapshot(long liveBytes, long snapshotBytes) {
    long worthBytes = Math.max(SparseFiles.MIN_GAIN_BYTES, snapshotBytes / 2);
    SparseFiles files = sparse;
    return droppedBytes(liveBytes) > Math.max(worthBytes, liveBytes / 4)
        || (files.isWasteful() && files.plan(directory.space).gainBytes() > worthBytes / 2);
  }

  @Override
  public BlockAddress append(byte[] bytes, int offset, int length) {
    return count(appender.append(bytes, offset, length));
  }

  @Override
  public BlockAddress append(byte[]... pieces) {
    return count(appender.append(pieces));
  }

  private BlockAddress count(BlockAddress address) {
    appendedBytes.addAndGet(address.length());
    directory.noteWritten(address.length());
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
  public boolean hasRoom() {
    return directory.space.hasRoomForBlocks();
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
    reader.close();
  }

  /** Closes this after a start has failed, and deletes the files that the start has made. */
  public void abandon() throws IOException {
    close();
    BlockCensus census = latest;
    for (int file : directory.sizes().keySet()) {
      if (census != null && !census.sizes.containsKey(file)) {
        directory.delete(file);
      }
    }
  }

  /** All that values have let go of: what they were given, less what they still have. */
  long releasedBytes(long liveBytes) {
    return appendedBytes.get() - liveBytes;
  }

  /** What values have let go of since the last snapshot. */
  private long droppedBytes(long liveBytes) {
    return Math.max(0, releasedBytes(liveBytes) - releasedBytesAtCommit);
  }

  @SuppressWarnings("ReferenceEquality")
  boolean isLatest(BlockCensus census) {
    return census == latest;
  }

  synchronized void commit(BlockCensus census) {
    if (isLatest(census)) {
      releasedBytesAtCommit = census.releasedBytes;
      sparse = sparse.after(census);
      collector.collect(
          census.sizes.keySet().stream().filter(file -> !census.namedBytes.containsKey(file)));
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
