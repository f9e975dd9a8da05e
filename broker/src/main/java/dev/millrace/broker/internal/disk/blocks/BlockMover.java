package dev.millrace.broker.internal.disk.blocks;

import dev.millrace.broker.internal.block.Block;
import dev.millrace.broker.internal.block.BlockAddress;
import dev.millrace.broker.internal.disk.Disk;
import java.io.Closeable;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Copies the blocks of sparse files into new ones. They get files of their own, because what has
 * lasted this long is likely to outlast fresh blocks too. For one thread.
 */
final class BlockMover implements Closeable {
  private static final int FORCE_STEP_BYTES = 4 << 20;

  private final BlockDirectory directory;
  private final List<Move> unforced = new ArrayList<>();
  private Disk.@Nullable OpenFile out;
  private int file;
  private int fileBytes;
  private int forcedBytes;

  private record Move(Block block, BlockAddress target) {}

  BlockMover(BlockDirectory directory) {
    this.directory = directory;
  }

  /** Writes a copy of a block. Its handle follows once the copy is forced. */
  BlockAddress copy(Block block, byte[] bytes) throws IOException {
    if (out == null) {
      file = directory.newFile();
      out = directory.disk.open(directory.pathOf(file));
      fileBytes = 0;
      forcedBytes = 0;
      byte[] header = BlockDirectory.header();
      write(out, header);
    }
    BlockAddress target =
        new BlockAddress(file, fileBytes, bytes.length, block.address().checksum());
    write(out, bytes);
    unforced.add(new Move(block, target));
    return target;
  }

  /** Forces the copies if enough have gathered, so that no force is long. */
  void forceIfDue() throws IOException {
    if (fileBytes - forcedBytes >= FORCE_STEP_BYTES || directory.isFull(fileBytes)) {
      force();
    }
  }

  void force() throws IOException {
    if (out == null) {
      return;
    }
    out.force();
    if (forcedBytes == 0) {
      directory.disk.forceDirectory(directory.path);
    }
    forcedBytes = fileBytes;
    unforced.forEach(move -> move.block.moveTo(move.target));
    unforced.clear();
    if (directory.isFull(fileBytes)) {
      close();
    }
  }

  @Override
  public void close() throws IOException {
    Disk.OpenFile closing = out;
    out = null;
    if (closing != null) {
      closing.close();
    }
  }

  private void write(Disk.OpenFile target, byte[] bytes) throws IOException {
    target.write(fileBytes, bytes, bytes.length);
    fileBytes += bytes.length;
    directory.growTo(file, fileBytes);
    directory.noteWritten(bytes.length);
  }
}
