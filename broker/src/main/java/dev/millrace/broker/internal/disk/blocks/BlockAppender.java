package dev.millrace.broker.internal.disk.blocks;

import dev.millrace.broker.internal.block.BlockAddress;
import dev.millrace.broker.internal.disk.Disk;
import dev.millrace.broker.internal.disk.FrameFormat;
import dev.millrace.broker.internal.journal.Backoff;
import dev.millrace.broker.internal.thread.Daemons;
import dev.millrace.broker.internal.thread.Vitals;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.util.ArrayDeque;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import java.util.zip.CRC32C;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/**
 * Writes blocks behind the engine's back. They gather in pages, which a thread of its own writes
 * and forces. A page stays in memory until it is forced, so a failed write or force loses nothing,
 * and is simply done again. Any thread may call, but only one at a time may append.
 */
final class BlockAppender {
  private static final int PAGE_BYTES = 64 << 10;

  private final BlockDirectory directory;
  private final Vitals vitals;
  private final int maxPages;
  private final Backoff retry = new Backoff(50, 5000);

  // The monitor guards all that follows.
  private final ArrayDeque<Page> pages = new ArrayDeque<>();
  private final ArrayDeque<byte[]> spareArrays = new ArrayDeque<>();

  /** The last page, if it takes more bytes. */
  private @Nullable Page open;

  private int file;

  /** The size of {@link #file}, or 0 if the next block starts a new file. */
  private int fileBytes;

  private long begunPages;
  private long forcedPages;

  /** Up to here pages are written without waiting for a batch to gather. */
  private long urgentPages;

  private @Nullable Thread thread;
  private boolean closed;
  private volatile @Nullable IOException failure;
  private volatile int arrayCount;
  private volatile int pageCount;

  private static final class Page {
    final byte[] bytes;
    final int file;
    final int offset;
    int length;

    Page(byte[] bytes, int file, int offset) {
      this.bytes = bytes;
      this.file = file;
      this.offset = offset;
    }
  }

  BlockAppender(BlockDirectory directory, Vitals vitals, long bufferBytes) {
    this.directory = directory;
    this.vitals = vitals;
    maxPages = (int) Math.max(8, bufferBytes / PAGE_BYTES);
  }

  synchronized BlockAddress append(byte[] bytes, int offset, int length) {
    int start = beginBlock();
    put(bytes, offset, length);
    return endBlock(start, FrameFormat.checksum(bytes, offset, offset + length));
  }

  synchronized BlockAddress append(byte[][] pieces) {
    int start = beginBlock();
    CRC32C checksum = new CRC32C();
    for (byte[] piece : pieces) {
      checksum.update(piece);
      put(piece, 0, piece.length);
    }
    return endBlock(start, (int) checksum.getValue());
  }

  /** Returns the block's offset in its file. */
  private int beginBlock() {
    if (directory.isFull(fileBytes)) {
      endFile();
    }
    if (fileBytes == 0) {
      file = directory.newFile();
      byte[] header = BlockDirectory.header();
      put(header, 0, header.length);
    }
    return fileBytes;
  }

  private BlockAddress endBlock(int start, int checksum) {
    directory.growTo(file, fileBytes);
    return new BlockAddress(file, start, fileBytes - start, checksum);
  }

  /**
   * Has the next block start a new file, and what came before written soon. Only the appending
   * thread may call.
   *
   * @return a mark for {@link #awaitForced}
   */
  synchronized long endFile() {
    open = null;
    fileBytes = 0;
    urgentPages = begunPages;
    wakeWriter();
    return begunPages;
  }

  synchronized void awaitForced(long mark) throws IOException {
    awaitWriter(() -> forcedPages >= mark);
    if (forcedPages < mark) {
      throw failure == null ? new InterruptedIOException("the block files are closed") : failure;
    }
  }

  /** Copies the part of a block that is still in memory, and says how many bytes precede it. */
  synchronized int copyUnwritten(BlockAddress block, byte[] target) {
    int writtenBytes = block.length();
    for (Page page : pages) {
      int from = Math.max(page.offset, block.offset());
      int to = Math.min(page.offset + page.length, block.offset() + block.length());
      if (page.file == block.file() && from < to) {
        System.arraycopy(page.bytes, from - page.offset, target, from - block.offset(), to - from);
        writtenBytes = Math.min(writtenBytes, from - block.offset());
      }
    }
    return writtenBytes;
  }

  synchronized boolean isWriting(int someFile) {
    return pages.stream().anyMatch(page -> page.file == someFile);
  }

  synchronized boolean isCongested() {
    return pages.size() >= maxPages - maxPages / 4;
  }

  boolean isFailing() {
    return failure != null;
  }

  /** At most this much has yet to reach the disk. */
  long unwrittenBytes() {
    return (long) pageCount * PAGE_BYTES;
  }

  long heapBytes() {
    return (long) arrayCount * PAGE_BYTES;
  }

  /** Drops what is not yet written, which no snapshot names. */
  void close() {
    Thread writer;
    synchronized (this) {
      closed = true;
      writer = thread;
      notifyAll();
    }
    if (writer != null) {
      Daemons.awaitEnd(writer);
    }
  }

  private void put(byte[] bytes, int offset, int length) {
    for (int done = 0; done < length; ) {
      Page page = open == null ? beginPage() : open;
      int part = Math.min(length - done, PAGE_BYTES - page.length);
      System.arraycopy(bytes, offset + done, page.bytes, page.length, part);
      page.length += part;
      fileBytes += part;
      done += part;
      open = page.length == PAGE_BYTES ? null : page;
    }
  }

  private Page beginPage() {
    wakeWriter();
    awaitWriter(() -> pages.size() < maxPages);
    byte[] bytes = spareArrays.isEmpty() ? new byte[PAGE_BYTES] : spareArrays.pop();
    Page page = new Page(bytes, file, fileBytes);
    pages.add(page);
    begunPages++;
    countArrays();
    return page;
  }

  private void countArrays() {
    pageCount = pages.size();
    arrayCount = pageCount + spareArrays.size();
  }

  private boolean isBatchDue() {
    return forcedPages < urgentPages || pages.size() > maxPages / 4;
  }

  private void wakeWriter() {
    if (isBatchDue() && !closed) {
      if (thread == null) {
        thread = Daemons.create("millrace-blocks-writer", this::writeUntilClosed);
        vitals.start(thread);
      }
      notifyAll();
    }
  }

  /** Gives up if the writer cannot go on. An interrupt is kept for the caller. */
  private void awaitWriter(BooleanSupplier condition) {
    boolean interrupted = false;
    while (!condition.getAsBoolean() && failure == null && !closed) {
      try {
        wait();
      } catch (InterruptedException e) {
        interrupted = true;
      }
    }
    if (interrupted) {
      Thread.currentThread().interrupt();
    }
  }

  private void writeUntilClosed() {
    try {
      for (List<Page> batch = nextBatch(); !batch.isEmpty(); batch = nextBatch()) {
        try {
          write(batch);
          release(batch);
        } catch (IOException e) {
          fail(e);
        }
      }
    } finally {
      synchronized (this) {
        closed = true;
        notifyAll();
      }
    }
  }

  /** The finished pages of the oldest file, or none once this is closed. */
  private synchronized List<Page> nextBatch() {
    while (!closed && (!isBatchDue() || retry.remainingNanos() > 0)) {
      try {
        if (isBatchDue()) {
          TimeUnit.NANOSECONDS.timedWait(this, retry.remainingNanos());
        } else {
          // Spare pages help only while blocks keep coming.
          wait(spareArrays.isEmpty() ? 0 : 1000);
          if (!isBatchDue()) {
            spareArrays.clear();
            countArrays();
          }
        }
      } catch (InterruptedException ignored) {
        // Only closing ends this thread.
      }
    }
    return closed
        ? List.of()
        : pages.stream()
            .takeWhile(page -> page != open && page.file == pages.getFirst().file)
            .toList();
  }

  private void write(List<Page> batch) throws IOException {
    Page first = batch.get(0);
    try (Disk.OpenFile out = directory.disk.open(directory.pathOf(first.file))) {
      for (Page page : batch) {
        out.write(page.offset, page.bytes, page.length);
      }
      out.force();
    }
    if (first.offset == 0) {
      directory.disk.forceDirectory(directory.path);
    }
  }

  private synchronized void release(List<Page> batch) {
    for (Page page : batch) {
      pages.removeFirst();
      if (pages.size() + spareArrays.size() < maxPages) {
        spareArrays.push(page.bytes);
      }
    }
    countArrays();
    forcedPages += batch.size();
    failure = null;
    retry.reset();
    notifyAll();
  }

  private synchronized void fail(IOException cause) {
    if (failure == null) {
      LoggerFactory.getLogger(BlockFiles.class)
          .warn("Cannot move data to disk. It stays in memory meanwhile: {}", cause.toString());
    }
    failure = cause;
    retry.failed();
    notifyAll();
  }
}
