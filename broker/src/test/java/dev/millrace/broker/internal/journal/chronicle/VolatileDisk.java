package dev.millrace.broker.internal.journal.chronicle;

import dev.millrace.broker.internal.disk.Disk;
import dev.millrace.broker.internal.disk.LocalDisk;
import java.io.Closeable;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import java.util.function.Consumer;

/**
 * A disk that knows what has been forced, and so what a power cut could leave. The real files stand
 * for the page cache, because Chronicle writes to them through a mapping.
 *
 * <p>It promises no more than POSIX does: each sector and each change to a directory since the last
 * force survives or not, whatever became of the others.
 */
final class VolatileDisk implements Disk, Closeable {
  private static final int SECTOR_BYTES = 512;
  private static final int CHUNK_BYTES = 16 << 10;
  private static final byte[] ZEROS = new byte[CHUNK_BYTES];

  /** What is on the disk when power returns. */
  interface Remains {
    void writeTo(Path path) throws IOException;
  }

  /** A file's leading bytes. The rest of its length is zeros. */
  @SuppressWarnings("ArrayRecordComponent") // Never compared.
  private record Content(byte[] bytes, long length) implements Remains {
    @Override
    public void writeTo(Path path) throws IOException {
      try (RandomAccessFile file = new RandomAccessFile(path.toFile(), "rw")) {
        file.write(bytes);
        file.setLength(length);
      }
    }
  }

  private interface Node {
    Remains cut(Random dice, double survival) throws IOException;
  }

  private final Disk real = new LocalDisk();
  private final Path root;
  private final Directory top;
  private final List<RandomAccessFile> handles = new ArrayList<>();

  /** Takes all that is in the directory for forced. */
  VolatileDisk(Path root) throws IOException {
    this.root = root;
    top = (Directory) load(root);
  }

  private Node load(Path path) throws IOException {
    if (!Files.isDirectory(path)) {
      return new File(path);
    }
    Directory directory = new Directory();
    for (String name : path.toFile().list()) {
      directory.entries.put(name, load(path.resolve(name)));
    }
    directory.force();
    return directory;
  }

  /** One way in which a power cut at this moment could leave the directory. */
  synchronized Remains cut(Random dice) throws IOException {
    double[] survivals = {0, 0.1, 0.5, 0.5, 0.9, 0.99};
    return top.cut(dice, survivals[dice.nextInt(survivals.length)]);
  }

  private final class File implements Node {
    private final RandomAccessFile cache;
    private final boolean mapped;
    private Content forced = new Content(new byte[0], 0);

    File(Path path) throws IOException {
      cache = new RandomAccessFile(path.toFile(), "r");
      handles.add(cache);
      mapped = path.toString().endsWith(".cq4");
      forced = cached();
    }

    /** Stops at the reserve, which is the first stretch of zeros past what was written before. */
    private Content cached() throws IOException {
      byte[] bytes = new byte[forced.bytes.length + CHUNK_BYTES];
      cache.seek(0);
      for (int end = 0; ; end += CHUNK_BYTES) {
        if (end == bytes.length) {
          bytes = Arrays.copyOf(bytes, 2 * end);
        }
        cache.read(bytes, end, CHUNK_BYTES);
        if (end >= forced.bytes.length
            && Arrays.equals(bytes, end, end + CHUNK_BYTES, ZEROS, 0, CHUNK_BYTES)) {
          return new Content(Arrays.copyOf(bytes, end), cache.length());
        }
      }
    }

    @Override
    public Remains cut(Random dice, double survival) throws IOException {
      Content cached = cached();
      byte[] bytes = Arrays.copyOf(forced.bytes, cached.bytes.length);
      int unit = dice.nextBoolean() ? SECTOR_BYTES : 8 * SECTOR_BYTES;
      for (int start = 0; start < bytes.length; start += unit) {
        if (dice.nextDouble() < survival) {
          // A mapped page can be written out while a record is only half copied into it.
          boolean torn = mapped && dice.nextDouble() > survival;
          System.arraycopy(cached.bytes, start, bytes, start, torn ? dice.nextInt(unit) : unit);
        }
      }
      long length = dice.nextDouble() < survival ? cached.length : forced.length;
      if (forced.length < cached.length && dice.nextInt(8) == 0) {
        length = Math.min(cached.length, forced.length + dice.nextInt(bytes.length + 1));
      }
      return new Content(bytes, length);
    }
  }

  private static final class Directory implements Node {
    private final Map<String, Node> entries = new TreeMap<>();
    private final List<Consumer<Map<String, Node>>> unforced = new ArrayList<>();
    private Map<String, Node> forced = Map.of();

    void change(Consumer<Map<String, Node>> change) {
      change.accept(entries);
      unforced.add(change);
    }

    void force() {
      forced = Map.copyOf(entries);
      unforced.clear();
    }

    @Override
    public Remains cut(Random dice, double survival) throws IOException {
      Map<String, Node> survivors = new TreeMap<>(forced);
      unforced.stream()
          .filter(change -> dice.nextBoolean())
          .forEach(change -> change.accept(survivors));
      Map<String, Remains> remains = new TreeMap<>();
      for (Map.Entry<String, Node> entry : survivors.entrySet()) {
        remains.put(entry.getKey(), entry.getValue().cut(dice, survival));
      }
      return path -> {
        Files.createDirectory(path);
        for (Map.Entry<String, Remains> entry : remains.entrySet()) {
          entry.getValue().writeTo(path.resolve(entry.getKey()));
        }
      };
    }
  }

  private Node find(Path path) {
    return path.equals(root) ? top : parent(path).entries.get(name(path));
  }

  private Directory parent(Path path) {
    return (Directory) find(path.getParent());
  }

  private static String name(Path path) {
    return path.getFileName().toString();
  }

  private void link(Path path, Node node) {
    parent(path).change(entries -> entries.put(name(path), node));
  }

  @Override
  public synchronized OpenFile open(Path path) throws IOException {
    OpenFile opened = real.open(path);
    if (find(path) == null) {
      link(path, new File(path));
    }
    File file = (File) find(path);
    return new OpenFile() {
      @Override
      public void write(long position, byte[] bytes, int length) throws IOException {
        opened.write(position, bytes, length);
      }

      @Override
      public void resize(long length) throws IOException {
        opened.resize(length);
      }

      @Override
      public void force() throws IOException {
        synchronized (VolatileDisk.this) {
          file.forced = file.cached();
        }
      }

      @Override
      public void close() throws IOException {
        opened.close();
      }
    };
  }

  @Override
  public synchronized void createDirectory(Path directory) throws IOException {
    real.createDirectory(directory);
    link(directory, new Directory());
  }

  @Override
  public synchronized void rename(Path source, Path target) throws IOException {
    real.rename(source, target);
    Node node = find(source);
    parent(source)
        .change(
            entries -> {
              entries.remove(name(source), node);
              entries.put(name(target), node);
            });
  }

  @Override
  public synchronized void delete(Path path) throws IOException {
    real.delete(path);
    if (find(path) != null) {
      parent(path).change(entries -> entries.remove(name(path)));
    }
  }

  @Override
  public synchronized void forceDirectory(Path directory) {
    if (directory.startsWith(root)) {
      ((Directory) find(directory)).force();
    }
  }

  @Override
  public void close() throws IOException {
    for (RandomAccessFile handle : handles) {
      handle.close();
    }
  }
}
