package dev.millrace.broker.internal.journal.chronicle;

import dev.millrace.broker.internal.disk.Disk;
import dev.millrace.broker.internal.disk.LocalDisk;
import java.io.IOException;
import java.nio.file.Path;
import java.util.concurrent.CompletableFuture;
import java.util.function.BiPredicate;

/** A disk, with a hook before each operation that can fail it, hold it or look around. */
final class FaultyDisk implements Disk {
  enum Operation {
    OPEN,
    WRITE,
    FORCE,
    OTHER
  }

  interface Hook {
    void before(Operation operation, Path path) throws IOException;
  }

  private interface Action {
    void run() throws IOException;
  }

  private final Disk real;
  volatile Hook hook = (operation, path) -> {};

  /** Whether a hook sees the files at rest, because no other operation runs meanwhile. */
  volatile boolean serial;

  /** Operations that report success and do nothing. */
  volatile BiPredicate<Operation, Path> ignored = (operation, path) -> false;

  FaultyDisk() {
    this(new LocalDisk());
  }

  FaultyDisk(Disk real) {
    this.real = real;
  }

  void fail(Operation failing, String nameSuffix, String message) {
    hook =
        (operation, path) -> {
          if (operation == failing && path.toString().endsWith(nameSuffix)) {
            throw new IOException(message);
          }
        };
  }

  void fill() {
    hook =
        (operation, path) -> {
          if (operation == Operation.WRITE && !path.endsWith("watermark")) {
            throw new IOException("No space left on device");
          }
        };
  }

  /** Holds up forces of segments until the result is completed. */
  CompletableFuture<Void> holdForces() {
    CompletableFuture<Void> gate = new CompletableFuture<>();
    hook =
        (operation, path) -> {
          if (operation == Operation.FORCE && path.toString().endsWith(".cq4")) {
            gate.join();
          }
        };
    return gate;
  }

  void heal() {
    hook = (operation, path) -> {};
  }

  private void run(Operation operation, Path path, Action action) throws IOException {
    if (serial && !Thread.holdsLock(this)) {
      synchronized (this) {
        run(operation, path, action);
      }
    } else {
      hook.before(operation, path);
      if (!ignored.test(operation, path)) {
        action.run();
      }
    }
  }

  @Override
  public OpenFile open(Path path) throws IOException {
    OpenFile[] opened = new OpenFile[1];
    run(Operation.OPEN, path, () -> opened[0] = real.open(path));
    OpenFile file = opened[0];
    return new OpenFile() {
      @Override
      public void write(long position, byte[] bytes, int length) throws IOException {
        run(Operation.WRITE, path, () -> file.write(position, bytes, length));
      }

      @Override
      public void resize(long length) throws IOException {
        run(Operation.OTHER, path, () -> file.resize(length));
      }

      @Override
      public void force() throws IOException {
        run(Operation.FORCE, path, file::force);
      }

      @Override
      public void close() throws IOException {
        file.close();
      }
    };
  }

  @Override
  public void createDirectory(Path directory) throws IOException {
    run(Operation.OTHER, directory, () -> real.createDirectory(directory));
  }

  @Override
  public void rename(Path source, Path target) throws IOException {
    run(Operation.OTHER, target, () -> real.rename(source, target));
  }

  @Override
  public void delete(Path path) throws IOException {
    run(Operation.OTHER, path, () -> real.delete(path));
  }

  @Override
  public long totalBytes(Path directory) {
    return real instanceof SmallDisk ? real.totalBytes(directory) : 0;
  }

  @Override
  public long usableBytes(Path directory) {
    return real.usableBytes(directory);
  }

  @Override
  public void forceDirectory(Path directory) throws IOException {
    run(Operation.FORCE, directory, () -> real.forceDirectory(directory));
  }
}
