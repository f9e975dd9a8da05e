package dev.millrace.broker.internal.disk.blocks;

import static java.util.Objects.requireNonNull;

import dev.millrace.broker.internal.block.BlockAddress;
import dev.millrace.broker.internal.block.BlockStore;
import dev.millrace.broker.internal.block.DamagedBlockException;
import dev.millrace.broker.internal.disk.DiskReserve;
import dev.millrace.broker.internal.disk.LocalDisk;
import dev.millrace.broker.internal.thread.Vitals;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/**
 * The block files of a directory that is being checked, and must not change. It reads every block
 * that the snapshot names, and notes damage without stopping the load. What the load itself moves
 * out of the heap goes to a temporary directory.
 */
public final class CheckedBlocks implements BlockStore, Closeable {
  private final BlockFiles stored;

  /** Null if no temporary directory can be made. Then the data that is loaded must fit the heap. */
  private final @Nullable BlockFiles scratch;

  private final Set<Integer> namedFiles = ConcurrentHashMap.newKeySet();
  private final Map<Integer, Damage> damageByFile = new LinkedHashMap<>();
  private boolean checks = true;

  private record Damage(String first, int count) {
    Damage plus(Damage more) {
      return new Damage(first, count + more.count);
    }

    String describe() {
      return count == 1
          ? first
          : first + "; in all, " + count + " of that file's blocks are damaged";
    }
  }

  public CheckedBlocks(Path directory, Vitals vitals) {
    stored = filesIn(directory, vitals);
    scratch = temporaryFiles(vitals);
  }

  /** A finding for each damaged file. A further load of the same snapshot is not checked again. */
  public List<String> endCheck() {
    checks = false;
    return damageByFile.values().stream().map(Damage::describe).toList();
  }

  @Override
  public void adopt(BlockAddress address) {
    namedFiles.add(address.file());
    try {
      if (checks) {
        stored.reader.read(address);
      }
    } catch (DamagedBlockException e) {
      damageByFile.merge(
          address.file(), new Damage(String.valueOf(e.getMessage()), 1), Damage::plus);
    }
  }

  @Override
  public BlockAddress append(byte[] bytes, int offset, int length) {
    return requireNonNull(scratch).append(bytes, offset, length);
  }

  @Override
  public byte[] read(BlockAddress address) {
    return (scratch == null || namedFiles.contains(address.file()) ? stored : scratch)
        .read(address);
  }

  @Override
  public void readAhead(BlockAddress address) {}

  @Override
  public Runnable pin() {
    return () -> {};
  }

  @Override
  public boolean isCongested() {
    return scratch != null && scratch.isCongested();
  }

  @Override
  public boolean isFailing() {
    return scratch == null || scratch.isFailing();
  }

  @Override
  public long heapBytes() {
    return stored.heapBytes() + (scratch == null ? 0 : scratch.heapBytes());
  }

  @Override
  public long fileBytes() {
    return scratch == null ? 0 : scratch.fileBytes();
  }

  @Override
  public void close() throws IOException {
    stored.close();
    if (scratch != null) {
      scratch.close();
      for (int file : scratch.directory.sizes().keySet()) {
        scratch.directory.delete(file);
      }
      Files.delete(scratch.directory.path);
    }
  }

  private static @Nullable BlockFiles temporaryFiles(Vitals vitals) {
    try {
      return filesIn(Files.createTempDirectory("millrace-check-"), vitals);
    } catch (IOException e) {
      LoggerFactory.getLogger(BlockFiles.class)
          .warn(
              "Cannot make a temporary directory, so no data can leave the heap: {}", e.toString());
      return null;
    }
  }

  /** The reserve is never started, so it holds no space. */
  private static BlockFiles filesIn(Path directory, Vitals vitals) {
    DiskReserve space = new DiskReserve(new LocalDisk(), directory, 0);
    return new BlockFiles(space, directory, vitals, Runtime.getRuntime().maxMemory());
  }
}
