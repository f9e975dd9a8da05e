package dev.millrace.cluster.transfer;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import dev.millrace.broker.internal.bytes.Bytes;
import dev.millrace.broker.internal.engine.Engine;
import dev.millrace.broker.internal.keyspace.FrozenKeys;
import dev.millrace.broker.internal.rdb.JoinedFile;
import dev.millrace.broker.internal.reply.ErrorReply;
import dev.millrace.broker.internal.thread.Daemons;
import java.util.Arrays;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CancellationException;
import java.util.function.BooleanSupplier;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * A shard's keys at one moment, as its part of an RDB file. A thread writes the pieces, and stays a
 * few ahead of the reader. Any thread may call.
 */
final class ImageStream implements AutoCloseable {
  private static final int WAITING_PIECES = 4;
  private static final long POLL_MILLIS = 100;

  /** An image that nobody reads would keep the old state of every changed key in the heap. */
  private static final long PATIENCE_NANOS = SECONDS.toNanos(60);

  private final BlockingQueue<byte[]> pieces = new ArrayBlockingQueue<>(WAITING_PIECES);
  private volatile long askedNanos = System.nanoTime();
  private volatile @Nullable String failure;
  private volatile long keyCount;

  private ImageStream() {}

  /** The engine is held. */
  static ImageStream start(Engine engine, Predicate<byte[]> wanted) {
    ImageStream stream = new ImageStream();
    long rebuilds = engine.storedState().rebuilds();
    FrozenKeys keys = engine.keyspace().freezeKeys();
    BooleanSupplier isIntact = () -> engine.call(engine.storedState()::rebuilds) == rebuilds;
    Daemons.create("millrace-backup", () -> stream.write(keys, wanted, isIntact)).start();
    return stream;
  }

  /** Waits for the next piece. It is empty at the end. */
  byte[] next() {
    try {
      while (failure == null) {
        keep();
        byte[] piece = pieces.poll(POLL_MILLIS, MILLISECONDS);
        if (piece != null) {
          return piece;
        }
      }
      throw new ErrorReply(requireNonNull(failure));
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new CancellationException("interrupted");
    }
  }

  void keep() {
    askedNanos = System.nanoTime();
  }

  boolean isForsaken() {
    return System.nanoTime() - askedNanos > PATIENCE_NANOS;
  }

  /** Zero until the last piece is written. */
  long keyCount() {
    return keyCount;
  }

  @Override
  public void close() {
    failure = "TRYAGAIN The replica has given up this backup";
  }

  private void write(FrozenKeys keys, Predicate<byte[]> wanted, BooleanSupplier isIntact) {
    try {
      try (keys) {
        keyCount =
            JoinedFile.writePart(
                keys,
                wanted,
                (piece, length) -> {
                  if (length > 0) {
                    put(Arrays.copyOf(piece, length));
                  }
                });
      }
      // A rebuild may have replaced block files that the image names.
      if (isIntact.getAsBoolean()) {
        put(Bytes.EMPTY);
      } else {
        failure = "TRYAGAIN The replica has reloaded its data";
      }
    } catch (RuntimeException | VirtualMachineError e) {
      failure = "TRYAGAIN " + requireNonNullElse(e.getMessage(), e.toString());
    }
  }

  private void put(byte[] piece) {
    try {
      while (!pieces.offer(piece, POLL_MILLIS, MILLISECONDS)) {
        if (failure != null || isForsaken()) {
          throw new CancellationException("The replica has given up this backup");
        }
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new CancellationException("interrupted");
    }
  }
}
