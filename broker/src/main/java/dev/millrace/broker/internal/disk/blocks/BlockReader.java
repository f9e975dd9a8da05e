package dev.millrace.broker.internal.disk.blocks;

import dev.millrace.broker.internal.block.BlockAddress;
import dev.millrace.broker.internal.block.DamagedBlockException;
import dev.millrace.broker.internal.disk.FrameFormat;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.util.ArrayDeque;
import java.util.Iterator;
import java.util.List;
import java.util.function.IntPredicate;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/**
 * Reads blocks and checks them. Any thread may call, and no read waits for another.
 *
 * <p>It uses neither a mapping, which turns a damaged file into a crash, nor a channel, which
 * closes when its thread is interrupted.
 */
final class BlockReader {
  private static final int MAX_IDLE_FILES = 32;

  /** The JDK passes each read through native memory of the same size. */
  private static final int MAX_READ_BYTES = 256 << 10;

  private final BlockDirectory directory;
  private final BlockAppender appender;

  /** The files that are open but not being read, the latest first. Guarded by the monitor. */
  private final ArrayDeque<OpenFile> idle = new ArrayDeque<>();

  /** Counts the calls of {@link #closeFiles}, so that a file in use then is not kept. */
  private long closings;

  private boolean closed;

  private record OpenFile(int file, RandomAccessFile content, long closings) {}

  BlockReader(BlockDirectory directory, BlockAppender appender) {
    this.directory = directory;
    this.appender = appender;
  }

  byte[] read(BlockAddress address) {
    try {
      return readChecked(address);
    } catch (DamagedBlockException e) {
      // The file may have been put back from a backup since it was opened.
      closeFiles(file -> file == address.file());
      return readChecked(address);
    }
  }

  private byte[] readChecked(BlockAddress address) {
    byte[] bytes = new byte[address.length()];
    int writtenBytes = appender.copyUnwritten(address, bytes);
    if (writtenBytes > 0) {
      try {
        readWritten(address, bytes, writtenBytes);
      } catch (IOException e) {
        throw damage(address, "cannot be read (" + e + ")", e);
      }
    }
    if (FrameFormat.checksum(bytes, 0, bytes.length) != address.checksum()) {
      throw damage(address, "has a wrong checksum", null);
    }
    return bytes;
  }

  DamagedBlockException damage(BlockAddress address, String finding, @Nullable Throwable cause) {
    return new DamagedBlockException(
        "the block at byte "
            + address.offset()
            + " of "
            + directory.pathOf(address.file())
            + " "
            + finding,
        cause);
  }

  /**
   * Closes these files, since a deleted file keeps its space while it is open. Giving that space
   * back is slow, so it happens outside the monitor, which reads need.
   */
  void closeFiles(IntPredicate which) {
    List<OpenFile> chosen;
    synchronized (this) {
      closings++;
      chosen = idle.stream().filter(open -> which.test(open.file)).toList();
      idle.removeAll(chosen);
    }
    chosen.forEach(BlockReader::close);
  }

  /** An export that outlives the broker can still read, but leaves no file open. */
  synchronized void close() {
    closed = true;
    closeFiles(file -> true);
  }

  private void readWritten(BlockAddress address, byte[] bytes, int length) throws IOException {
    OpenFile open = borrow(address.file());
    try {
      open.content.seek(address.offset());
      for (int at = 0; at < length; at += MAX_READ_BYTES) {
        open.content.readFully(bytes, at, Math.min(MAX_READ_BYTES, length - at));
      }
    } catch (IOException e) {
      close(open);
      throw e;
    }
    giveBack(open);
  }

  private OpenFile borrow(int file) throws IOException {
    long closingsNow;
    synchronized (this) {
      closingsNow = closings;
      for (Iterator<OpenFile> each = idle.iterator(); each.hasNext(); ) {
        OpenFile open = each.next();
        if (open.file == file) {
          each.remove();
          return new OpenFile(file, open.content, closingsNow);
        }
      }
    }
    RandomAccessFile content = new RandomAccessFile(directory.pathOf(file).toFile(), "r");
    return new OpenFile(file, content, closingsNow);
  }

  private synchronized void giveBack(OpenFile open) {
    if (closed || open.closings != closings) {
      close(open);
      return;
    }
    idle.addFirst(open);
    if (idle.size() > MAX_IDLE_FILES) {
      close(idle.removeLast());
    }
  }

  private static void close(OpenFile open) {
    try {
      open.content.close();
    } catch (IOException e) {
      LoggerFactory.getLogger(BlockFiles.class).debug("Cannot close a block file", e);
    }
  }
}
