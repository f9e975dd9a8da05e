package dev.millrace.broker.internal.block;

import dev.millrace.broker.internal.bytes.Bytes;
import dev.millrace.broker.internal.bytes.Heap;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.function.UnaryOperator;
import java.util.zip.CRC32C;

/**
 * A handle to bytes that have moved to disk. The bytes never change, so forks share a handle, and
 * nothing has to release it. Any thread may call.
 *
 * <p>A snapshot may move the bytes out of a sparse file, and then corrects the handle in place. So
 * a value must keep the handle itself, and never a copy of its address or a handle inside another
 * block.
 */
public final class Block {
  /** What a handle takes in the array that holds it. */
  public static final int HANDLE_BYTES = 4 * Integer.BYTES;

  /** The heap that one of these takes with an array of its own. */
  public static final int HEAP_BYTES = Heap.objectBytes(24) + (int) Bytes.heapBytes(HANDLE_BYTES);

  /** What {@link #sealOfPart} adds to a part. */
  public static final int SEAL_BYTES = Integer.BYTES;

  private static final int LENGTH_OFFSET = 2 * Integer.BYTES;

  private final BlockStore store;

  /** Ends with the handle. Its monitor guards the file and the offset, which a move changes. */
  private final byte[] home;

  public Block(BlockStore store, BlockAddress address) {
    this(store, new byte[HANDLE_BYTES]);
    moveTo(address);
  }

  private Block(BlockStore store, byte[] home) {
    this.store = store;
    this.home = home;
  }

  /** A view of the handle at the end of an array, for data that is too small for an object. */
  public static Block endOf(byte[] home, BlockStore store) {
    return new Block(store, home);
  }

  /** As {@link #length}, for the handle at the end of an array. */
  public static int lengthAtEndOf(byte[] home) {
    return ByteBuffer.wrap(home).getInt(home.length - HANDLE_BYTES + LENGTH_OFFSET);
  }

  public BlockStore store() {
    return store;
  }

  public int length() {
    return lengthAtEndOf(home);
  }

  /**
   * The bytes, in an array that may be shared and must not be changed.
   *
   * @throws DamagedBlockException if they cannot be read, or are not what was written
   */
  public byte[] read() {
    return read(UnaryOperator.identity());
  }

  /**
   * The bytes that must follow a part of a new block, so that {@link #readPart} can check it alone.
   * They are the part's CRC32C, changed by the salt. The CRC32C of any bytes that end in their own
   * is a constant, so that of a sealed part depends only on the salt and needs no heap.
   *
   * @param salt a number that tells this block from others
   */
  public static byte[] sealOfPart(byte[] block, int offset, int length, int salt) {
    return littleEndian(checksum(block, offset, length) ^ (salt + offset));
  }

  /** As {@link #sealOfPart}, for a block's first part, which is these arrays in a row. */
  public static byte[] sealOfPieces(int salt, byte[]... pieces) {
    CRC32C crc = new CRC32C();
    for (byte[] piece : pieces) {
      crc.update(piece);
    }
    return littleEndian((int) crc.getValue() ^ salt);
  }

  /** As {@link #read}, for one part with its {@linkplain #sealOfPart seal}. */
  public byte[] readPart(int offset, int length, int salt) {
    return read(whole -> partOf(whole, offset, length, salt));
  }

  /** Says that {@link #readPart} will follow soon. */
  public void readPartAhead(int offset, int length, int salt) {
    store.readAhead(partOf(address(), offset, length, salt));
  }

  /** Says that {@link #read} will follow soon, so that it need not wait for the disk. */
  public void readAhead() {
    store.readAhead(address());
  }

  /** Where the bytes are at this moment. */
  public BlockAddress address() {
    ByteBuffer handle = handle();
    synchronized (home) {
      return new BlockAddress(handle.getInt(), handle.getInt(), handle.getInt(), handle.getInt());
    }
  }

  /** Points the handle at these bytes. Once it is shared, they must equal the old ones. */
  public void moveTo(BlockAddress address) {
    ByteBuffer handle = handle();
    synchronized (home) {
      handle.putInt(address.file()).putInt(address.offset());
      handle.putInt(address.length()).putInt(address.checksum());
    }
  }

  private byte[] read(UnaryOperator<BlockAddress> wanted) {
    BlockAddress address = address();
    try {
      return store.read(wanted.apply(address));
    } catch (DamagedBlockException e) {
      // The block may have moved, and its old file have gone, since the address was taken.
      if (address.equals(address())) {
        throw e;
      }
      return read(wanted);
    }
  }

  private static BlockAddress partOf(BlockAddress whole, int offset, int length, int salt) {
    // Every sealed part has the checksum of an empty one.
    int checksum = checksum(littleEndian(salt + offset), 0, SEAL_BYTES);
    return new BlockAddress(whole.file(), whole.offset() + offset, length, checksum);
  }

  private static int checksum(byte[] bytes, int offset, int length) {
    CRC32C crc = new CRC32C();
    crc.update(bytes, offset, length);
    return (int) crc.getValue();
  }

  private static byte[] littleEndian(int number) {
    return ByteBuffer.allocate(Integer.BYTES).order(ByteOrder.LITTLE_ENDIAN).putInt(number).array();
  }

  private ByteBuffer handle() {
    return ByteBuffer.wrap(home, home.length - HANDLE_BYTES, HANDLE_BYTES);
  }
}
