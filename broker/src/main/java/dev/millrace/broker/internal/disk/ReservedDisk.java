package dev.millrace.broker.internal.disk;

import java.io.IOException;
import java.nio.file.Path;

/**
 * A disk on which an operation that finds no room draws on the reserve, and is tried again. Space
 * is given up only as it is needed, since another program may be waiting to take it.
 */
record ReservedDisk(Disk disk, DiskReserve reserve) implements Disk {
  private interface Operation<T> {
    T run() throws IOException;
  }

  private interface Action {
    void run() throws IOException;
  }

  @Override
  public OpenFile open(Path path) throws IOException {
    OpenFile file = call(0, () -> disk.open(path));
    return new OpenFile() {
      @Override
      public void write(long position, byte[] bytes, int length) throws IOException {
        run(length, () -> file.write(position, bytes, length));
      }

      @Override
      public void resize(long length) throws IOException {
        file.resize(length);
      }

      @Override
      public void force() throws IOException {
        file.force();
      }

      @Override
      public void close() throws IOException {
        file.close();
      }
    };
  }

  @Override
  public void createDirectory(Path directory) throws IOException {
    run(0, () -> disk.createDirectory(directory));
  }

  @Override
  public void rename(Path source, Path target) throws IOException {
    run(0, () -> disk.rename(source, target));
  }

  @Override
  public void delete(Path path) throws IOException {
    disk.delete(path);
  }

  @Override
  public void forceDirectory(Path directory) throws IOException {
    disk.forceDirectory(directory);
  }

  @Override
  public long spareBytes() {
    return reserve.headroomBytes() / 8;
  }

  private void run(int bytes, Action action) throws IOException {
    call(
        bytes,
        () -> {
          action.run();
          return true;
        });
  }

  private <T> T call(int bytes, Operation<T> operation) throws IOException {
    for (boolean first = true; ; first = false) {
      try {
        return operation.run();
      } catch (IOException e) {
        // If there is room now, another thread may have just made it.
        if (!reserve.makeRoom((long) bytes + ReserveFile.STEP_BYTES) && !first) {
          throw e;
        }
      }
    }
  }
}
