package dev.millrace.cluster.ratis;

import static java.util.concurrent.TimeUnit.SECONDS;

import dev.millrace.broker.internal.disk.Disk;
import dev.millrace.broker.internal.disk.LocalDisk;
import dev.millrace.cluster.disk.DurableFiles;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledExecutorService;
import java.util.function.LongSupplier;
import org.apache.ratis.server.raftlog.RaftLog;
import org.slf4j.LoggerFactory;

/**
 * Stores an index up to which a member's log must be whole. Any thread may call.
 *
 * <p>Ratis starts on a log that has lost its end, although the member has acknowledged those
 * entries. With this index, {@link RaftLogRecovery} can tell such damage from a last write that a
 * crash has torn. It can go when Ratis itself notices that acknowledged entries are missing.
 *
 * <p>The index trails the applied index. That is safe because Ratis never truncates what it has
 * applied, and applies only what it has forced, except for the moment in which a follower replaces
 * a conflicting tail.
 */
public final class AppliedWatermark implements AutoCloseable {
  private static final String NAME = "watermark";

  private final Disk.OpenFile file;
  private final LongSupplier appliedIndex;
  private final Future<?> ticks;
  private long index;
  private boolean closed;

  /** Stores the applied index every second, and at the end. */
  public AppliedWatermark(Path group, LongSupplier appliedIndex, ScheduledExecutorService timer)
      throws IOException {
    this.appliedIndex = appliedIndex;
    index = read(group);
    file = new LocalDisk().open(group.resolve(NAME));
    ticks = timer.scheduleWithFixedDelay(this::advance, 1, 1, SECONDS);
  }

  public static boolean existsIn(Path group) {
    return Files.exists(group.resolve(NAME));
  }

  /** Makes an empty watermark file, which requires no entry to exist. */
  public static void create(Path group) throws IOException {
    new LocalDisk().open(group.resolve(NAME)).close();
    DurableFiles.force(group);
  }

  static long read(Path group) throws IOException {
    byte[] stored = Files.readAllBytes(group.resolve(NAME));
    return stored.length < Long.BYTES
        ? RaftLog.INVALID_LOG_INDEX
        : ByteBuffer.wrap(stored).getLong();
  }

  @Override
  public synchronized void close() {
    ticks.cancel(false);
    advance();
    closed = true;
    try {
      file.close();
    } catch (IOException e) {
      warn(e);
    }
  }

  private synchronized void advance() {
    long applied = appliedIndex.getAsLong();
    if (applied > index && !closed) {
      try {
        file.write(0, ByteBuffer.allocate(Long.BYTES).putLong(applied).array(), Long.BYTES);
        file.force();
        index = applied;
      } catch (IOException e) {
        warn(e);
      }
    }
  }

  private static void warn(IOException cause) {
    LoggerFactory.getLogger(AppliedWatermark.class)
        .warn("Cannot store a watermark: {}", cause.toString());
  }
}
