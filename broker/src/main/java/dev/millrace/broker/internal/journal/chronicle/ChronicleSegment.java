package dev.millrace.broker.internal.journal.chronicle;

import dev.millrace.broker.internal.disk.Disk;
import dev.millrace.broker.internal.disk.FrameFormat;
import dev.millrace.broker.internal.disk.FrameWriter;
import dev.millrace.broker.journal.JournalException;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Objects;
import java.util.concurrent.locks.ReentrantLock;
import net.openhft.chronicle.bytes.SyncMode;
import net.openhft.chronicle.queue.ExcerptAppender;
import net.openhft.chronicle.queue.RollCycles;
import net.openhft.chronicle.queue.impl.single.SingleChronicleQueue;
import net.openhft.chronicle.queue.impl.single.SingleChronicleQueueBuilder;

/**
 * One Chronicle queue of one file, open for appending.
 *
 * <p>Chronicle writes to a mapping of a sparse file, where a full disk is a memory fault. So every
 * page is first written with zeros, which fails cleanly. One thread appends, while a second
 * reserves and a third forces; none waits for another's lock, except an appender that has run out
 * of reserved space.
 */
final class ChronicleSegment extends FrameWriter {
  /** Chronicle maps this much at a time. Growing the mapping is slow, so segments stay below it. */
  static final long MAPPING_BYTES = 64 << 20;

  static final int INITIAL_RESERVE_BYTES = 512 << 10;
  static final int MAX_ZERO_WRITE_BYTES = 256 << 10;

  /** Room for what Chronicle writes beside a frame. */
  private static final int MARGIN_BYTES = 256 << 10;

  private static final int PAGE_BYTES = 4 << 10;
  private static final int METADATA_BYTES = 64 << 10;
  private static final byte[] ZEROS = new byte[MAX_ZERO_WRITE_BYTES];

  private final long number;
  private final Disk.OpenFile file;
  private final SingleChronicleQueue queue;
  private final ExcerptAppender appender;
  private final ReentrantLock reserving = new ReentrantLock(true);
  private final Object forcing = new Object();
  private volatile long writtenBytes;
  private volatile long reservedBytes;
  private boolean closed;

  /** Creates and forces an empty segment. It becomes part of the log with {@link #writeStart}. */
  static ChronicleSegment create(JournalFiles files, long number) throws IOException {
    Disk disk = files.disk();
    files.deleteSegment(number);
    SingleChronicleQueue queue = null;
    Disk.OpenFile file = null;
    try {
      disk.createDirectory(files.segmentDirectory(number));
      try (Disk.OpenFile metadata = disk.open(files.segmentMetadata(number))) {
        metadata.write(0, ZEROS, METADATA_BYTES);
      }
      queue = openQueue(files.segmentDirectory(number));
      // The appender must be made before the file exists, or it would wait for the file's header.
      ExcerptAppender appender = queue.createAppender();
      file = disk.open(files.segment(number));
      ChronicleSegment segment = new ChronicleSegment(number, file, queue, appender);
      segment.reserve(0, PAGE_BYTES);
      segment.writeIdentity();
      requireFile(appender, files.segment(number));
      file.force();
      disk.forceDirectory(files.segmentDirectory(number));
      disk.forceDirectory(files.root());
      segment.reserve(INITIAL_RESERVE_BYTES, PAGE_BYTES);
      return segment;
    } catch (IOException | RuntimeException | Error e) {
      Cleanup.close(queue);
      Cleanup.close(file);
      Cleanup.close(() -> files.deleteSegment(number));
      throw e;
    }
  }

  /**
   * Checks that Chronicle uses the expected file, since only that one is filled with zeros and
   * forced.
   */
  private static void requireFile(ExcerptAppender appender, Path expected) {
    if (!expected.toFile().equals(appender.currentFile())) {
      throw new JournalException(
          "Chronicle writes to %s instead of %s. Remove the system properties that configure it."
              .formatted(appender.currentFile(), expected));
    }
  }

  /**
   * Chronicle takes the default of the roll cycle, epoch, block size and sync mode from system
   * properties, which are the host's. So each is given here.
   */
  private static SingleChronicleQueue openQueue(Path directory) {
    return SingleChronicleQueueBuilder.binary(directory)
        .rollCycle(RollCycles.FAST_DAILY)
        .epoch(0)
        .timeProvider(() -> 0)
        .blockSize(MAPPING_BYTES)
        .indexCount(512)
        .indexSpacing(4096)
        .syncMode(SyncMode.NONE)
        .timeoutMS(1000)
        .build();
  }

  private ChronicleSegment(
      long number, Disk.OpenFile file, SingleChronicleQueue queue, ExcerptAppender appender) {
    this.number = number;
    this.file = file;
    this.queue = queue;
    this.appender = appender;
    appender.singleThreadedCheckDisabled(true);
  }

  long number() {
    return number;
  }

  long writtenBytes() {
    return writtenBytes;
  }

  /** How much can be appended without reserving more. */
  long headroomBytes() {
    return reservedBytes - writtenBytes - MARGIN_BYTES;
  }

  @Override
  protected void store(int length) throws IOException {
    if (headroomBytes() < length) {
      reserve(length, MAX_ZERO_WRITE_BYTES);
    }
    // Chronicle's file channel may be used to grow the mapping, and an interrupt would close it.
    boolean interrupted = Thread.interrupted();
    try {
      // The form that takes a BytesStore copies a word at a time. Were this one to fail half way,
      // the partial frame would fail its checksum, and nothing is appended after a failure.
      appender.writeBytes(document -> document.write(frameBytes(), 0, length));
      writtenBytes = Objects.requireNonNull(appender.wire()).bytes().writePosition();
    } finally {
      if (interrupted) {
        Thread.currentThread().interrupt();
      }
    }
  }

  /**
   * Writes zeros, {@code writeBytes} at a time, until there is so much headroom. Any thread may
   * call.
   */
  void reserve(long headroomBytes, int writeBytes) throws IOException {
    long end = writtenBytes + MARGIN_BYTES + headroomBytes;
    while (reservedBytes < end) {
      reserving.lock();
      try {
        if (closed) {
          return;
        }
        long start = reservedBytes;
        int length = writeBytes - (int) (start % writeBytes);
        file.write(start, ZEROS, length);
        reservedBytes = start + length;
      } finally {
        reserving.unlock();
      }
    }
  }

  /** Does nothing once closed: by then the segment is forced, or a snapshot has replaced it. */
  void force() throws IOException {
    synchronized (forcing) {
      if (!closed) {
        file.force();
      }
    }
  }

  /** Unmaps the file and cuts off the unused zeros. Appending must have ended. */
  void close() {
    synchronized (forcing) {
      reserving.lock();
      try {
        if (closed) {
          return;
        }
        closed = true;
      } finally {
        reserving.unlock();
      }
      Cleanup.close(queue);
      Cleanup.close(() -> file.resize(FrameFormat.padded(writtenBytes)));
      Cleanup.close(file);
    }
  }
}
