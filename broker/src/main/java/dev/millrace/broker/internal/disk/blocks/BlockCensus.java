package dev.millrace.broker.internal.disk.blocks;

import dev.millrace.broker.internal.block.Block;
import dev.millrace.broker.internal.block.BlockAddress;
import dev.millrace.broker.internal.block.BlockNamer;
import dev.millrace.broker.internal.block.DamagedBlockException;
import java.io.Closeable;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.slf4j.LoggerFactory;

/**
 * Counts the blocks that one snapshot names, and moves those of sparse files on the way. A snapshot
 * visits every block that is in use, so no other count of references is needed. For one thread.
 *
 * <p>Write the snapshot with it, call {@link #force}, publish the snapshot durably, and then call
 * {@link #commit}. Close it in any case.
 */
public final class BlockCensus implements BlockNamer, Closeable {
  /** The files that there were at its start. */
  final Map<Integer, Long> sizes;

  final Map<Integer, Long> namedBytes = new HashMap<>();

  /** The files that it was meant to empty. */
  final Set<Integer> planned;

  /** As {@link BlockFiles#releasedBytes} at its start. */
  final long releasedBytes;

  private final BlockFiles store;
  private final BlockMover mover;
  private final Set<Integer> sparse;
  private final long forceMark;
  private boolean committed;

  BlockCensus(BlockFiles store, Set<Integer> sparse, long releasedBytes) {
    this.store = store;
    planned = sparse;
    this.sparse = new HashSet<>(sparse);
    this.releasedBytes = releasedBytes;
    forceMark = store.appender.endFile();
    sizes = store.directory.sizes();
    mover = new BlockMover(store.directory);
  }

  @Override
  public BlockAddress name(Block block) {
    BlockAddress address = block.address();
    if (sparse.contains(address.file()) && store.hasRoom()) {
      address = move(block, address);
    }
    count(address);
    return address;
  }

  /** Makes every named block durable. */
  public void force() throws IOException {
    store.appender.awaitForced(forceMark);
    mover.force();
  }

  /** The files that hold the named blocks. */
  public List<Path> files() {
    return namedBytes.keySet().stream().sorted().map(store.directory::pathOf).toList();
  }

  /** The size of the named blocks. */
  public long totalBytes() {
    return namedBytes.values().stream().mapToLong(Long::longValue).sum();
  }

  /** Keeps its {@link #files} through later snapshots, until the returned action runs. */
  public Runnable retain() {
    return store.collector.retain(Set.copyOf(namedBytes.keySet()));
  }

  /** Whether a load has begun since, which frees files that this snapshot may name. */
  public boolean isOvertaken() {
    return !store.isLatest(this);
  }

  /** Says that no older snapshot will be loaded again, so the other files may go. */
  public void commit() {
    if (!committed) {
      committed = true;
      store.commit(this);
    }
  }

  @Override
  public void close() throws IOException {
    mover.close();
  }

  void count(BlockAddress address) {
    namedBytes.merge(address.file(), (long) address.length(), Long::sum);
  }

  /** A block that cannot be moved stays where it is, which costs only space. */
  private BlockAddress move(Block block, BlockAddress address) {
    BlockAddress moved = address;
    try {
      moved = mover.copy(block, store.reader.read(address));
    } catch (DamagedBlockException e) {
      LoggerFactory.getLogger(BlockFiles.class).error("Stored data is damaged: {}", e.getMessage());
      sparse.remove(address.file());
    } catch (IOException e) {
      LoggerFactory.getLogger(BlockFiles.class)
          .warn("Cannot compact a block file: {}", e.toString());
      sparse.clear();
    }
    try {
      mover.forceIfDue();
    } catch (IOException e) {
      // The snapshot already names the copies.
      throw new UncheckedIOException(e);
    }
    return moved;
  }
}
