package dev.millrace.cluster.replication;

import dev.millrace.broker.internal.block.BlockAddress;
import dev.millrace.broker.internal.disk.Disk;
import dev.millrace.broker.internal.disk.LocalDisk;
import dev.millrace.broker.internal.disk.SnapshotWriter;
import java.io.BufferedInputStream;
import java.io.Closeable;
import java.io.DataInputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.MessageDigest;
import java.util.HashSet;
import java.util.Set;
import java.util.function.Consumer;
import org.apache.ratis.io.MD5Hash;
import org.apache.ratis.util.MD5FileUtil;
import org.jspecify.annotations.Nullable;

/**
 * The file that lists the blocks which a snapshot names, each as the four big-endian numbers of its
 * address. Block files hold no checksums, so this is how a leader checks what it sends.
 */
final class BlockList {
  static final String NAME = "block-list";

  private static final int ADDRESS_BYTES = 4 * Integer.BYTES;
  private static final int BUFFER_BYTES = 1 << 16;

  private BlockList() {}

  /** The ids of the files that hold the blocks. */
  static Set<Integer> filesIn(Path list) throws IOException {
    Set<Integer> files = new HashSet<>();
    try (Reader reader = new Reader(list)) {
      reader.readUpTo(1, address -> files.add(address.file()));
    }
    return files;
  }

  /** For one thread. It makes no file until it gets a block. */
  static final class Writer implements Closeable {
    private final Path path;
    private final SnapshotWriter.Guard guard;
    private final byte[] bytes = new byte[BUFFER_BYTES];
    private final ByteBuffer buffer = ByteBuffer.wrap(bytes);
    private final MessageDigest digest = MD5FileUtil.newMD5();
    private Disk.@Nullable OpenFile file;
    private long writtenBytes;

    Writer(Path path, SnapshotWriter.Guard guard) {
      this.path = path;
      this.guard = guard;
    }

    /** Adds an address, and returns it. */
    BlockAddress add(BlockAddress address) {
      if (!buffer.hasRemaining()) {
        try {
          flush();
        } catch (IOException e) {
          throw new UncheckedIOException(e);
        }
      }
      buffer.putInt(address.file()).putInt(address.offset());
      buffer.putInt(address.length()).putInt(address.checksum());
      return address;
    }

    /** Forces the list and returns its checksum, or null if there were no blocks. */
    @Nullable MD5Hash finish() throws IOException {
      if (buffer.position() == 0) {
        return null;
      }
      flush().force();
      return MD5Hash.newInstance(digest.digest());
    }

    @Override
    public void close() throws IOException {
      if (file != null) {
        file.close();
      }
    }

    private Disk.OpenFile flush() throws IOException {
      guard.beforeWrite(buffer.position());
      if (file == null) {
        file = new LocalDisk().open(path);
      }
      file.write(writtenBytes, bytes, buffer.position());
      digest.update(bytes, 0, buffer.position());
      writtenBytes += buffer.position();
      buffer.clear();
      return file;
    }
  }

  /** For one thread. It goes on even if the list is deleted. */
  static final class Reader implements Closeable {
    private final long count;
    private final DataInputStream in;
    private long done;

    Reader(Path list) throws IOException {
      count = Files.size(list) / ADDRESS_BYTES;
      in = new DataInputStream(new BufferedInputStream(Files.newInputStream(list), BUFFER_BYTES));
    }

    /** Gives further addresses, until this share of them, from 0 to 1, has been given. */
    void readUpTo(double share, Consumer<BlockAddress> out) throws IOException {
      for (; done < share * count; done++) {
        out.accept(new BlockAddress(in.readInt(), in.readInt(), in.readInt(), in.readInt()));
      }
    }

    @Override
    public void close() throws IOException {
      in.close();
    }
  }
}
